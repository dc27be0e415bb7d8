"""Discovering percepts in a folder of unlabelled images."""

from collections.abc import Sequence
from pathlib import Path

from sorf.config.documents import SHIPPED, read_config
from sorf.config.experiment import Changes, Experiment, build_experiment
from sorf.core.errors import SorfError, log
from sorf.core.files import write_text
from sorf.core.outputs import check_archive, check_page
from sorf.core.parallel import cores, one_thread_each
from sorf.data.images import Image
from sorf.data.walking import image_files
from sorf.pipeline.survey import survey_images
from sorf.store.cache import user_cache
from sorf.tasks.percepts.gallery import gallery_page
from sorf.tasks.percepts.index import Index, build_index

_SETTABLE = "features", "codebook", "recognizer", "dataset.skip_unreadable"


def discover(folder: Path, out: Path, overrides: Sequence[str], jobs: int | None, fresh: bool) -> Index:
    """Write an index, and its gallery beside it. An index that is already at `out` is extended, unless `fresh`."""
    jobs, gallery = cores(jobs), out.with_name(f"{out.name}.html")
    check_archive(out, "index")
    check_page(gallery)
    earlier = None if fresh or not out.exists() or not out.stat().st_size else _index_to_extend(out)
    config = _config(folder, earlier, overrides)
    with one_thread_each():
        images = _images(folder, config.heading.dataset.skip_unreadable, jobs)
        index = build_index(images, config.cells[0].method, earlier, user_cache(), jobs)
        index.save(out)
        write_text(gallery, gallery_page(index, out.name, jobs))
    if not len(index.percepts.images):
        log.warning(
            f"No percept was found. A thing must recur in about {index.settings['recognizer']['views']} images, and be "
            "absent from others; add images, or ask for fewer, as in --set recognizer.views=3"
        )
    log.info(f"{len(index.percepts.images):,} percepts are in {out}; see them in {gallery}")
    return index


def _index_to_extend(path: Path) -> Index:
    try:
        index = Index.load(path)
    except SorfError as error:
        raise SorfError(f"{error}. To replace the file, add --fresh") from error
    log.info(f"Adding to the {len(index.digests):,} images in {path}.")
    return index


def _config(folder: Path, earlier: Index | None, overrides: Sequence[str]) -> Experiment:
    for text in overrides:
        if not text.startswith(_SETTABLE):
            raise SorfError(f"--set {text}: discover takes only {', '.join(_SETTABLE)}, as in recognizer.views=3")
    stages = earlier.settings if earlier else read_config(SHIPPED / "parts" / "discover_percepts.yaml")
    data = {"dataset": {"name": "folder", "path": str(folder)}, "splits": "fixed"}
    return build_experiment("discover", {**stages, **data}, Changes(overrides))


def _images(folder: Path, skip_unreadable: bool, jobs: int) -> Sequence[Image]:
    root = folder.resolve()
    files = [str(root / name) for name in image_files(root)]
    if not files:
        raise SorfError(f"there are no images in {folder} or below it; give a folder of photographs")
    return survey_images(files, skip_unreadable, jobs)
