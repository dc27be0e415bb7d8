import pytest
from click.testing import CliRunner
from hypothesis import settings

from helpers import write_classes
from sorf.cli import sorf

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own cache, data folder and working folder."""
    monkeypatch.setenv("SORF_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("SORF_DATA", str(tmp_path / "datasets"))
    monkeypatch.delenv("SORF_CACHE_GB", raising=False)
    monkeypatch.delenv("SORF_PLUGINS", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def sorf_cli():
    """Run a command in this process. It must succeed or, with `fails`, end in a message and not in an exception."""

    def invoke(*arguments, fails=False):
        result = CliRunner().invoke(sorf, [str(argument) for argument in arguments], catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result

    return invoke


@pytest.fixture
def images(tmp_path):
    """Three classes of ten striped pictures, which are told apart well but not perfectly."""
    return write_classes(tmp_path / "images")
