"""Python's values as the words of a command line. The command judges them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any, Union

from ._result import Error

Path = Union[str, bytes, "os.PathLike[str]", "os.PathLike[bytes]"]
PATH_TYPES = (str, bytes, os.PathLike)


def _plain(value: Any) -> Any:
    """NumPy's arrays and scalars as lists and numbers."""
    return value.tolist() if hasattr(value, "tolist") and not isinstance(value, type) else value


def _is_several(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, PATH_TYPES)


def _whole_url(text: str) -> str:
    """pathlib drops a slash of `https://`. The command would then quote a signature as part of a path."""
    return re.sub(r"^(https?:/)(?!/)", r"\1/", text, flags=re.IGNORECASE)


def word(value: Any) -> str:
    value = _plain(value)
    if isinstance(value, PATH_TYPES):
        return _whole_url(os.fsdecode(value))
    if isinstance(value, range):
        return f"{value.start}:{value.stop}:{value.step}"
    if isinstance(value, type):
        return value.__name__
    return ",".join(map(word, value)) if _is_several(value) else str(value)


def flag(name: str, value: Any) -> list[str]:
    """A list repeats a flag, and so does a mapping, with `key=value`. Numbers in a row are one shape."""
    name, value = "--" + name.rstrip("_").replace("_", "-"), _plain(value)
    if value is None or isinstance(value, bool):
        return [name] if value else []
    if isinstance(value, Mapping):
        return [f"{name}={word(key)}={word(item)}" for key, item in value.items()]
    items = [_plain(item) for item in value] if _is_several(value) else [value]
    if items and all(isinstance(item, int) for item in items):
        items = [items]
    return [f"{name}={word(item)}" for item in items]


def index(selection: Any) -> str:
    """A NumPy index in the language of `--select`. A string in it is an expression, such as `i+1`."""
    parts = selection if isinstance(selection, tuple) else (selection,)
    return ",".join(_along_an_axis(_plain(part)) for part in parts) or "..."


def _along_an_axis(part: Any) -> str:
    if part is Ellipsis:
        return "..."
    if isinstance(part, slice):
        ends = [part.start, part.stop] + ([] if part.step is None else [part.step])
        return ":".join("" if end is None else word(end) for end in ends)
    if not _is_several(part):
        return word(part)
    items = [_plain(item) for item in part]
    if any(map(_is_several, items)):
        raise Error(
            "a list or a mask in a selection must have one axis, and this has more. Give one for a "
            "single axis, or measure the program itself with `h5gauge record`"
        )
    if all(isinstance(item, bool) for item in items):
        items = [position for position, chosen in enumerate(items) if chosen]
    return f"[{word(items)}]" if items else "0:0"
