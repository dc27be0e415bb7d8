"""Time and memory as the input grows, and through each command, with 2 jobs. It writes about 15 GB of scratch files.

Give the names of some parts to measure only those: images, photos, models, discovery, regions, recipes, small.
"""

import os
import shutil
import sys

import cv2
import numpy as np
from measuring import CALTECH, DATA, SORF, empty_cache, measure, record

from sorf.data.walking import image_files

DESCRIBE_ONLY = """
import sys, sorf.cli, sorf.commands.searching
from sorf.data.images import Image
from sorf.store.features import describe
from sorf.features.colour_texture import ColourTexture
describe(ColourTexture(), [Image.of(sys.argv[1])])
"""

CLASSIFY = """
import sys, pathlib, sorf
files = sorted(pathlib.Path(sys.argv[1]).glob("*/*.*"))
sorf.ImageClassifier(n_jobs=2).fit(files, [file.parent.name for file in files]).predict(files)
"""


def line(name, cost):
    return [name, f"{cost.seconds:.2f} s" if cost.seconds < 10 else f"{cost.seconds:.0f} s", f"{cost.gigabytes:.2f} GB"]


def quickest(*command):
    return min(measure(*command) for _ in range(5))


def run(scratch, config, *overrides):
    settings = [word for text in overrides for word in ("--set", text)]
    return measure(*SORF, "run", config, *settings, "--jobs", 2, "--out", scratch / "results")


def caltech_files():
    return [CALTECH / name for name in image_files(CALTECH) if not name.startswith("BACKGROUND")]


def linked(folder, files):
    folder.mkdir()
    for number, file in enumerate(files):
        (folder / f"{number}{file.suffix}").symlink_to(file)
    return folder


def images(scratch):
    for file in caltech_files():
        picture, folder = cv2.imread(str(file)), scratch / "tenfold" / file.parent.name
        folder.mkdir(parents=True, exist_ok=True)
        for copy in range(10):  # each is cropped differently
            cv2.imwrite(
                str(folder / f"{file.stem}-{copy}.jpg"),
                picture[copy // 4 :, copy % 4 :],
                [cv2.IMWRITE_JPEG_QUALITY, 75],
            )
    os.sync()
    yield line("run caltech101_spm, 8,677 images", run(scratch, "caltech101_spm"))
    yield line("the same again, finished", min(run(scratch, "caltech101_spm") for _ in range(5)))
    yield line("table of it", quickest(*SORF, "table", scratch / "results"))
    yield line("report of it", measure(*SORF, "report", scratch / "results"))
    through_python = "import sorf; sorf.run('caltech101_spm', jobs=2)"
    yield line("sorf.run of it in Python, finished", quickest(sys.executable, "-c", through_python))
    tenfold = "caltech101_spm", f"dataset.path={scratch / 'tenfold'}"
    os.sync()
    yield line("run caltech101_spm, 86,770 images", run(scratch, *tenfold))
    yield line("the same again, finished", min(run(scratch, *tenfold) for _ in range(5)))


def photos(scratch):
    for number, file in enumerate(sorted((DATA / "eu_moths").glob("*/*"))[:250] * 2):
        picture = cv2.resize(
            cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_COLOR)[number // 250 * 40 :], (4000, 3000)
        )
        (scratch / "photos" / file.parent.name).mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(scratch / "photos" / file.parent.name / f"{number}.jpg"), picture)
    yield line(
        "run FOLDER, 500 photos of 12 megapixels, 1 repeat", run(scratch, scratch / "photos", "splits.repeats=1")
    )


def models(scratch):
    model, files = scratch / "moths.sorf", caltech_files() * 2
    yield line("train on eu_moths, 385 images", measure(*SORF, "train", DATA / "eu_moths", "-o", model, "--jobs", 2))
    yield line(
        "the same again, with its features cached", measure(*SORF, "train", DATA / "eu_moths", "-o", model, "--jobs", 2)
    )
    yield line(
        "ImageClassifier's fit and predict on those, cached", measure(sys.executable, "-c", CLASSIFY, DATA / "eu_moths")
    )
    yield line("predict 1 image", quickest(*SORF, "predict", model, files[0]))
    yield line("python -c 'import numpy, cv2, numba'", quickest(sys.executable, "-c", "import numpy, cv2, numba"))
    for count in (1000, 10_000):
        folder = linked(scratch / str(count), files[: 10_000 : 10_000 // count])
        yield line(f"predict {count:,} images", measure(*SORF, "predict", model, folder, "--jobs", 2))


def discovery(scratch):
    files = [CALTECH / name for name in image_files(CALTECH)]
    measure(*SORF, "discover", linked(scratch / "warm-up", files[:20]), "-o", scratch / "index")
    for some in (files[::10], files):
        folder = linked(scratch / str(len(some)), some)
        yield line(
            f"discover, {len(some):,} images",
            measure(*SORF, "discover", folder, "-o", scratch / "index", "--fresh", "--jobs", 2),
        )
    yield line("search in the larger index", quickest(*SORF, "search", scratch / "index", files[4000]))
    yield line("starting, and describing that image", quickest(sys.executable, "-c", DESCRIBE_ONLY, files[4000]))


def regions(scratch):
    one = "caltech101_framework", "splits.repeats=1"
    run(scratch, *one)
    shutil.rmtree(next(scratch.glob("*/work")))  # only the features stay cached
    yield line("one split of table 9.1, whole images", run(scratch, *one, "variants.ROI Image=null"))
    yield line("one split of table 9.1, regions", run(scratch, *one, "variants.Original Image=null"))


def recipes(scratch):
    for config in ("caltech101_best", "scenes15_best"):
        yield line(f"two splits of {config}", run(scratch, config, "splits.repeats=2"))


def small(scratch):
    """Every command on the 200 pictures of `sorf example`, where starting takes most of the time."""
    os.environ["NUMBA_CACHE_DIR"] = str(scratch / "compiled")
    yield line("run demo, the first time, which compiles", run(scratch, "demo"))
    del os.environ["NUMBA_CACHE_DIR"]
    digits, model, index = scratch / "digits", scratch / "model", scratch / "index"
    measure(*SORF, "example", digits)
    commands = {
        "run demo": ("run", "demo", "--out", scratch / "results"),
        "run FOLDER, 200 digits": ("run", digits, "--out", scratch / "results"),
        "report of both": ("report", scratch / "results"),
        "train on them": ("train", digits, "-o", model),
        "predict them": ("predict", model, digits),
        "show them": ("show", digits, "-o", scratch / "pictures"),
        "discover in them": ("discover", digits, "-o", index, "--fresh"),
        "search in that index": ("search", index, digits / "7" / "000.png"),
    }
    for name, command in commands.items():
        with empty_cache():
            cost = measure(*SORF, *command)
        yield line(name, cost)


if __name__ == "__main__":
    for part in (images, photos, models, discovery, regions, recipes, small):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            with empty_cache() as folder:
                record(f"scaling_{part.__name__}", ["Command", "Time", "Peak memory"], part(folder))
