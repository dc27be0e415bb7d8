"""Stages that users define in files of their own."""

import sys
from collections.abc import Iterable
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path

from sorf.core.errors import SorfError


def load_plugins(files: Iterable[str]) -> None:
    """Run each file, which registers the stages that it defines."""
    for file in files:
        loader = SourceFileLoader(f"sorf_plugin_{Path(file).stem}", file)
        spec = spec_from_loader(loader.name, loader)
        assert spec is not None
        sys.modules[loader.name] = module = module_from_spec(spec)
        try:
            loader.exec_module(module)
        except (SyntaxError, ImportError) as error:
            raise SorfError(f"the plugin {file} cannot be loaded: {error}") from error
