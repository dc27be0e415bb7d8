"""Downloading and unpacking a data set."""

import shutil
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from sorf.core.errors import SorfError, log
from sorf.core.files import partial_beside, remove_abandoned

_MAX_UNPACKED_BYTES = 20 * 10**9


@dataclass(frozen=True)
class Download:
    url: str
    checksum: str  # "sha256:..." or "md5:..."
    inner: str = ""  # an archive inside the archive, which holds the images

    def unpack_into(self, folder: Path) -> None:
        """The folder appears whole or not at all."""
        import pooch

        log.info(f"Downloading {self.url}")
        pooch.get_logger().setLevel("WARNING")
        work, downloader = partial_beside(folder), pooch.HTTPDownloader(progressbar=True, timeout=30)
        work.mkdir(parents=True, exist_ok=True)
        remove_abandoned(folder.parent)
        try:
            archive = pooch.retrieve(self.url, self.checksum, "archive", work, downloader=downloader)
            unpacked = unpack(Path(archive), work / "outer")
            if self.inner:
                unpacked = unpack(unpacked / self.inner, work / "inner")
            unpacked.rename(folder)
        finally:
            shutil.rmtree(work)


def unpack(archive: Path, folder: Path) -> Path:
    """Unpack the plain files of a zip or tar archive. Links are left out, so nothing can lead outside the folder."""
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            _check_members(archive, folder, [(member.filename, member.file_size) for member in zipped.infolist()])
            zipped.extractall(folder)
    else:
        with tarfile.open(archive) as tar:
            files = [member for member in tar if member.isfile()]
            _check_members(archive, folder, [(member.name, member.size) for member in files])
            tar.extractall(folder, files, filter="data")
    return folder


def _check_members(archive: Path, folder: Path, members: list[tuple[str, int]]) -> None:
    for name, _ in members:
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise SorfError(f"{archive.name} holds '{name}', which would be written outside its folder")
    if sum(size for _, size in members) > _MAX_UNPACKED_BYTES:
        raise SorfError(f"{archive.name} unpacks to more than the limit of {_MAX_UNPACKED_BYTES // 10**9} GB")
