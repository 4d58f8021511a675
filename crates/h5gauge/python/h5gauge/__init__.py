"""Says why an HDF5 file is large, slow or unreadable, makes the fix, and proves it.

Each function runs the command of its name, and returns a `Result`. Any flag that
`h5gauge COMMAND --help` lists is a keyword: `--max-memory 1GiB` is `max_memory="1GiB"`, and `--deep`
is `deep=True`. Bad input raises `Error`; a finding does not raise.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any, Union

from . import _h5py
from ._command import run
from ._result import Error, Result
from ._words import PATH_TYPES, Path, index, word

__all__ = [
    "Error",
    "Result",
    "Source",
    "advise",
    "attrs",
    "check",
    "reads",
    "remote",
    "repack",
    "storage",
    "writes",
]

# A traceback and a pickle then give the names that people import.
Error.__module__ = Result.__module__ = __name__

Source = Union[Path, _h5py.Object]
"""A path, a URL, or an open h5py File, Group or Dataset."""
_Loops = Union[str, Iterable[str], Mapping[str, Iterable[int]], None]
_Name = Union[str, bytes, None]
_SAVED_LINES = (".json", ".jsonl", ".ndjson")


def check(source: Source | Iterable[Source], **flags: Any) -> Result:
    """What is wrong with a file or an archive, and who can open it.

    For a folder, a list or saved lines, each file's report is in `result["files"]`.
    """
    paths, several = _paths(source)
    return run("check", paths, flags, several or paths[0].lower().endswith(_SAVED_LINES))


def storage(source: Source | Iterable[Source], dataset: _Name = None, **flags: Any) -> Result:
    """Where a file's bytes went. With a dataset, that one alone is listed."""
    paths, several = _paths(source)
    return run("storage", paths, {"dataset": _dataset(source, dataset), **flags}, several)


def attrs(source: Source | Iterable[Source], **flags: Any) -> Result:
    """A file's attributes, and which reader will lose which."""
    paths, several = _paths(source)
    return run("attrs", paths, flags, several)


def reads(
    source: Source | None = None, dataset: Any = None, select: Any = None, loops: _Loops = None, **flags: Any
) -> Result:
    """What a loop of reads costs, and the cause.

    `select` is a NumPy index, and follows an h5py Dataset directly. A string in it may use the
    variables of `loops`: `reads("scan.h5", "/data", np.s_["i", :10], {"i": range(60)})`.
    """
    return run("reads", *_pattern(source, dataset, select, loops, _as_opened(source, flags)))


def writes(
    source: Source | None = None, dataset: Any = None, select: Any = None, loops: _Loops = None, **flags: Any
) -> Result:
    """What a loop of writes costs, and the cause. The arguments are those of `reads`; nothing is written."""
    return run("writes", *_pattern(source, dataset, select, loops, _as_opened(source, flags)))


def advise(
    source: Source | None = None, dataset: Any = None, select: Any = None, loops: _Loops = None, **flags: Any
) -> Result:
    """Fixes for slow reads, best first; with no pattern, a file's traps. Arguments are as for `reads`."""
    return run("advise", *_pattern(source, dataset, select, loops, _as_opened(source, flags)))


def remote(
    source: Source | None = None, dataset: Any = None, select: Any = None, loops: _Loops = None, **flags: Any
) -> Result:
    """What opening or reading a file costs over HTTP. The arguments are those of `reads`.

    For a folder or a trace, each file's report is in `result["files"]`.
    """
    several = source is None or os.path.isdir(_path(source))
    return run("remote", *_pattern(source, dataset, select, loops, flags), several)


def repack(source: Source, output: Path, **flags: Any) -> Result:
    """Writes a copy of the whole file with a new layout, and proves that it holds the same.

    Name datasets in a mapping: `repack("a.h5", "b.h5", chunks={"/data": (1, 512)}, filter="zstd:3")`.
    """
    return run("repack", [_path(source), _path(output)], flags)


def _path(source: Any) -> str:
    if _h5py.is_a(source):
        return _h5py.path_of(source)
    if not isinstance(source, PATH_TYPES):
        raise Error(
            f"give a path, a URL or an open h5py object, and not a value of type {type(source).__name__}"
        )
    return word(source)


def _paths(source: Any) -> tuple[list[str], bool]:
    """The paths, and whether they may stand for more than one file."""
    is_file_object = hasattr(source, "read")
    if (
        isinstance(source, PATH_TYPES)
        or _h5py.is_a(source)
        or is_file_object
        or not isinstance(source, Iterable)
    ):
        path = _path(source)
        return [path], os.path.isdir(path)
    return [_path(each) for each in source], True


def _dataset(source: Any, name: Any) -> str | None:
    if name is not None and not isinstance(name, PATH_TYPES):
        raise Error("name a dataset after the file, and give the selection after that")
    given = None if name is None else word(name)
    return _h5py.dataset_of(source, given) if _h5py.is_a(source) else given


def _as_opened(source: Any, flags: dict[str, Any]) -> dict[str, Any]:
    """Unless a reader is named, an h5py object is judged with its own library and cache."""
    is_own = _h5py.is_a(source) and source.id.valid and "reader" not in flags
    return {**_h5py.reader_of(source), **flags} if is_own else flags


def _pattern(
    source: Any, dataset: Any, select: Any, loops: Any, flags: dict[str, Any]
) -> tuple[list[str], dict[str, Any]]:
    operands = [] if source is None else [_path(source)]
    if _h5py.is_a(source, "Dataset") and dataset is not None:
        dataset, select, loops = None, dataset, loops if select is None else select
    name = _dataset(source, dataset)
    selected = None if select is None else index(select)
    return operands + ([] if name is None else [name]), {"select": selected, "for": loops, **flags}
