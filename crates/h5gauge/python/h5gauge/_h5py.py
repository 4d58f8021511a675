"""What the command must be told of an open h5py object. h5py is never imported here."""

from __future__ import annotations

import os
import posixpath
import sys
from typing import Any, Protocol

from ._result import Error
from ._words import word

# These leave the file's name out, which for a Python object may hold a signed URL.
_NOT_ON_DISK = {
    "core": "this file lies in memory. Write `file.id.get_file_image()` to disk, and give that path",
    "fileobj": "h5py reads this file through a Python object, which the command cannot call. "
    "Give its path or URL",
}


class Object(Protocol):
    """An h5py File, Group or Dataset."""

    @property
    def file(self) -> Any: ...
    @property
    def id(self) -> Any: ...
    @property
    def name(self) -> Any: ...


def is_a(source: object, kind: str = "HLObject") -> bool:
    return isinstance(source, getattr(sys.modules.get("h5py"), kind, ()))


def path_of(source: Object) -> str:
    """Where its file lies. One that is open for writing is flushed, so that the command sees all of it."""
    if not source.id.valid:
        raise Error("this h5py object is closed. Open it again, or give the file's path")
    file = source.file
    is_copy_of_disk = file.driver == "core" and file.mode == "r" and os.path.isfile(file.filename)
    if file.driver in _NOT_ON_DISK and not is_copy_of_disk:
        raise Error(_NOT_ON_DISK[file.driver])
    if file.driver == "sec2" and not _still_names(file.filename, file.id.get_vfd_handle()):
        raise Error(
            f"{file.filename}: this is no longer the name of the file that h5py has open. It was moved or "
            "replaced, or the working folder has changed. Give its path"
        )
    if file.mode != "r":
        file.flush()
    return str(file.filename)


def _still_names(path: str, descriptor: int) -> bool:
    return os.path.exists(path) and os.path.samestat(os.stat(path), os.fstat(descriptor))


def dataset_of(source: Object, name: str | None) -> str | None:
    """A Dataset's own path, or that of `name` in a Group."""
    if name is None and not is_a(source, "Dataset"):
        return None
    if source.name is None:
        raise Error("this h5py object has no name in its file. Link it to one first")
    return word(source.name) if name is None else posixpath.join(word(source.name), name)


def reader_of(source: Object) -> dict[str, Any]:
    """The flags that stand for this h5py's HDF5, and for the cache that it gave the object."""
    version = sys.modules["h5py"].version.hdf5_version_tuple
    reader = "hdf5-1.14" if version < (2, 0) else "hdf5-2.0" if version < (2, 2) else "hdf5-2.3"
    if is_a(source, "Dataset"):
        nslots, nbytes, w0 = source.id.get_access_plist().get_chunk_cache()
    else:
        _, nslots, nbytes, w0 = source.file.id.get_access_plist().get_cache()
    return {"reader": reader, "nslots": nslots, "nbytes": nbytes, "w0": w0}
