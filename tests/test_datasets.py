"""The named data sets, and downloads from a server on this machine."""

import functools
import hashlib
import http.server
import io
import tarfile
import threading
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from helpers import write_classes
from sorf.core.errors import SorfError
from sorf.data.benchmarks import Caltech101, Graz02, Voc2008
from sorf.data.download import unpack


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.shutdown()


@pytest.fixture
def caltech(server, monkeypatch):
    """A small archive in Caltech101's official layout, at a loopback address."""
    with tarfile.open("inner.tar.gz", "w:gz") as tar:
        tar.add(write_classes("101_ObjectCategories", ["ant", "bass", "BACKGROUND_Google"], count=2))
    with zipfile.ZipFile("caltech.zip", "w") as zipped:
        zipped.write("inner.tar.gz", Caltech101.download.inner)
    checksum = "sha256:" + hashlib.sha256(Path("caltech.zip").read_bytes()).hexdigest()
    url = f"http://127.0.0.1:{server.server_port}/caltech.zip"
    monkeypatch.setattr(Caltech101, "download", replace(Caltech101.download, url=url, checksum=checksum))


def test_a_missing_set_is_downloaded_once(caltech, capsys):
    (listing,) = Caltech101().load()
    assert [entry.label for entry in listing.entries] == ["ant", "ant", "bass", "bass"]
    assert "the original has 8,677" in listing.notes[0]
    assert "100%" in capsys.readouterr().err
    Path("caltech.zip").unlink()
    assert Caltech101().load() == [listing]
    assert [path.name for path in Path("datasets").iterdir()] == ["caltech101"]


def test_a_wrong_checksum_leaves_nothing(caltech):
    Path("caltech.zip").write_bytes(b"something else")
    with pytest.raises(SorfError, match="its checksum is wrong"):
        Caltech101().load()
    assert not list(Path("datasets").iterdir())


def test_offline_the_error_says_what_to_get_and_where_to_put_it(caltech, server):
    server.shutdown()
    server.server_close()
    with pytest.raises(SorfError, match=r"Get http://127.*caltech\.zip and unpack it.*datasets.caltech101"):
        Caltech101().load()


def test_a_set_without_a_download_says_where_it_is():
    with pytest.raises(SorfError, match=r"GRAZ_02.*datasets.graz02"):
        Graz02().load()


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_an_archive_unpacks_only_inside_its_folder(kind):
    if kind == "zip":
        with zipfile.ZipFile("archive", "w") as zipped:
            zipped.writestr("../outside.txt", "text")
    else:
        with tarfile.open("archive", "w") as tar:
            tar.addfile(tarfile.TarInfo("../outside.txt"), io.BytesIO())
    with pytest.raises(SorfError, match="outside its folder"):
        unpack(Path("archive"), Path("folder"))
    assert not Path("outside.txt").exists()


def test_links_in_an_archive_are_left_out():
    link = tarfile.TarInfo("link")
    link.type, link.linkname = tarfile.SYMTYPE, ".."
    with tarfile.open("archive", "w") as tar:
        tar.addfile(link)
        tar.addfile(tarfile.TarInfo("file"), io.BytesIO())
    assert [path.name for path in unpack(Path("archive"), Path("folder")).iterdir()] == ["file"]


def test_voc_sets_each_class_against_the_rest_without_difficult_images():
    lists = Path("datasets/voc2008/VOCdevkit/VOC2008/ImageSets/Main")
    lists.mkdir(parents=True)
    (lists / "bus_trainval.txt").write_text("one  1\r\ntwo -1\r\nthree  0\r\n")
    (lists / "car_trainval.txt").write_text("one -1\ntwo  1\nthree  1\n")
    bus, car = Voc2008(positive=["bus", "car"]).load()
    assert [(entry.name, entry.label) for entry in bus.entries] == [
        ("JPEGImages/one.jpg", "bus"),
        ("JPEGImages/two.jpg", "not bus"),
    ]
    assert (car.name, len(car.entries)) == ("voc2008/car", 3)
    with pytest.raises(SorfError, match="did you mean 'bus'"):
        Voc2008(positive="buss").load()
