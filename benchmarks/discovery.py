"""Time `sorf discover` on a folder and on every tenth image of it, then `sorf search`. For Linux.

python benchmarks/discovery.py $SORF_DATA/caltech101 [--jobs N] [--keep DIR]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from sorf.data.folders import image_files

SORF = sys.executable, "-m", "sorf", "--quiet"
DESCRIBE_ONLY = """
import sys, sorf.cli, sorf.api.searching
from sorf.data.images import Image
from sorf.experiment.feature_store import describe
from sorf.features.colour_texture import ColourTexture
describe(ColourTexture(), [Image.of(sys.argv[1])])
"""


class Cost(NamedTuple):
    cpu: float
    wall: float
    gigabytes: float


def measure(*command: object) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9)


def report(name: str, cost: Cost) -> Cost:
    print(f"{name:34} {cost.cpu:7.2f} s CPU {cost.wall:7.2f} s wall {cost.gigabytes:5.2f} GB", flush=True)
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for the indexes and galleries")
    given = parser.parse_args()
    files = [given.folder.resolve() / name for name in image_files(given.folder)]
    with tempfile.TemporaryDirectory() as temporary:
        out = given.keep or Path(temporary)

        def discover(name: str, some: list[Path]) -> Cost:
            folder = Path(temporary, name)
            folder.mkdir()
            for number, file in enumerate(some):
                (folder / f"{number}{file.suffix}").symlink_to(file)
            return measure(*SORF, "discover", folder, "-o", out / f"{name}.sorf", "--fresh", "--jobs", given.jobs)

        discover("warm-up", files[:20])  # compiles the loops
        tenth = report(f"discover, {len(files[::10]):,} images", discover("tenth", files[::10]))
        whole = report(f"discover, {len(files):,} images", discover("whole", files))
        print(f"All against a tenth: {whole.cpu / tenth.cpu:.1f}x CPU, {whole.wall / tenth.wall:.1f}x wall")
        print(f"The index takes {(out / 'whole.sorf').stat().st_size / 1e6:.0f} MB")
        probe = files[len(files) // 2]
        for name, command in {
            "search, best of 5": (*SORF, "search", out / "whole.sorf", probe),
            "start and describe, best of 5": (sys.executable, "-c", DESCRIBE_ONLY, probe),
        }.items():
            report(name, min(measure(*command) for _ in range(5)))


if __name__ == "__main__":
    main()
