"""Config files as plain nested dicts of strings: finding, reading, extending and overriding them.

Every scalar stays a string until pydantic reads it as its field's type, so `010`, `1e-3` and `no` are read right.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import yaml

from sorf.config.paths import anchored
from sorf.core.errors import SorfError, unknown
from sorf.core.text import NOTHING

type Document = dict[str, Any]

MAX_BYTES = 256_000
MAX_DEPTH = 20
MAX_VALUES = 50_000
_MAX_FILES = 50

_PACKAGE = Path(__file__).parents[1]
SHIPPED = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"  # wheel or checkout
STANDARD_METHODS = SHIPPED / "parts" / "own_images.yaml"


def shipped_configs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED.glob("*.yaml"))}


def is_own_images(config: str) -> bool:
    """A folder or a manifest. A shipped config's name wins over a folder; write ./demo for the folder."""
    path = Path(config)
    return config not in shipped_configs() and (path.is_dir() or path.suffix.lower() in (".csv", ".tsv"))


def find_config(name: str, beside: Path = Path()) -> Path:
    """A file, or else a shipped config, by its name or by its path in the checkout."""
    shipped = name.removeprefix("configs/") if name.startswith("configs/") else f"{name}.yaml"
    for path in (beside / Path(name).expanduser(), SHIPPED / shipped):
        if path.is_file():
            return path
    raise SorfError(
        f"there is no file {beside / name}, and: {unknown('shipped config', Path(name).stem, shipped_configs())}"
    )


def read_config(path: Path) -> Document:
    """The file's values on top of those of the files that it `extends`."""
    return _read_extended(path, (), iter(range(_MAX_FILES)))


def _read_extended(path: Path, chain: tuple[Path, ...], allowance: Iterator[int]) -> Document:
    if path.resolve() in chain:
        raise SorfError(f"'extends' goes round in a cycle: {' -> '.join(link.name for link in (*chain, path))}")
    if next(allowance, None) is None:
        raise SorfError(f"{chain[0]} extends more than the limit of {_MAX_FILES} files")
    with path.open("rb") as file:
        document = parse_yaml(file.read(MAX_BYTES + 1), str(path))
    if not isinstance(document, dict):
        raise SorfError(f"{path} is no config: it should hold 'key: value' lines, such as 'dataset: caltech101'")
    document = anchored(document, path.parent)
    parents = document.pop("extends", [])
    inherited: Document = {}
    for parent in parents if isinstance(parents, list) else [parents]:
        try:
            found = find_config(str(parent), path.parent)
        except SorfError as error:
            raise SorfError(f"{path}: extends: {error}") from error
        inherited = merged(inherited, _read_extended(found, (*chain, path.resolve()), allowance))
    return dict(merged(inherited, document))


def merged(base: Any, change: Any) -> Any:
    """Mappings merge key by key, unless they name different stages. All else is replaced."""
    if isinstance(base, str) and base not in NOTHING and isinstance(change, dict):
        base = {"name": base}
    if not isinstance(base, dict) or not isinstance(change, dict):
        return base if isinstance(base, dict) and base.get("name") == change else change
    if "name" in base and change.get("name", base["name"]) != base["name"]:
        return change
    return {**base, **{key: merged(base.get(key), value) for key, value in change.items()}}


def parse_override(text: str, document: Document) -> Document:
    """`a.b=value` as a document to merge. A key that is in `document` may itself hold dots and equals signs."""
    keys: list[str] = []
    rest, level = "." + text, document
    while rest.startswith("."):
        known = [key for key in level if rest[1:].startswith((f"{key}.", f"{key}="))]
        key = max(known, key=len) if known else re.split("[.=]", rest[1:])[0]
        keys.append(key.strip())
        rest, level = rest[1 + len(key) :], level[key] if isinstance(level.get(key), dict) else {}
    if not rest or not all(keys) or len(keys) > MAX_DEPTH:
        raise SorfError(f"--set {text}: write KEY=VALUE, such as --set splits.repeats=2")
    value = rest[1:].strip()
    is_yaml = value.startswith(("[", "{", "'", '"')) and keys[-1] not in ("path", "predictions")
    return nested(keys, parse_yaml(value.encode(errors="replace"), f"--set {text}") if is_yaml else value)


def nested(keys: list[str], value: Any) -> Document:
    return {keys[0]: nested(keys[1:], value) if keys[1:] else value}


def parse_yaml(data: bytes, origin: str) -> Any:
    if len(data) > MAX_BYTES:
        raise SorfError(f"{origin} is larger than the limit of {MAX_BYTES // 1000} kB for a config")
    try:
        depth = 0
        for event in yaml.parse(data, yaml.BaseLoader):  # before composing, which recurses
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise _fault(f"it is nested deeper than the limit of {MAX_DEPTH} levels", event)
        root = yaml.compose(data, yaml.BaseLoader)
        return root and _values(root, 0, iter(range(MAX_VALUES)))
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "; indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        raise SorfError(f"{origin}{line}: {' '.join(filter(None, [error.context, error.problem]))}{hint}") from error
    except yaml.YAMLError as error:
        raise SorfError(f"{origin} is not UTF-8 text; save it as plain text in UTF-8") from error


class _PlainDumper(yaml.SafeDumper):
    """No quotation marks round numbers that are held as strings."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]


def dump_yaml(document: Document) -> str:
    strings = json.loads(json.dumps(document), parse_int=str, parse_float=str)
    return yaml.dump(
        strings, Dumper=_PlainDumper, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120
    )


def _fault(problem: str, place: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=place.start_mark)


def _values(node: yaml.Node, depth: int, allowance: Iterator[int]) -> Any:
    if depth > MAX_DEPTH or next(allowance, None) is None:
        raise _fault(f"its aliases expand past the limit of {MAX_VALUES:,} values or {MAX_DEPTH} levels", node)
    if isinstance(node, yaml.ScalarNode):
        return node.value
    if isinstance(node, yaml.SequenceNode):
        return [_values(item, depth + 1, allowance) for item in node.value]
    mapping: Document = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise _fault("a key must be plain text", key)
        if key.value in mapping:
            raise _fault(f"duplicate key '{key.value}'; remove one of the two", key)
        mapping[key.value] = _values(value, depth + 1, allowance)
    return {**mapping.pop("<<"), **mapping} if isinstance(mapping.get("<<"), dict) else mapping
