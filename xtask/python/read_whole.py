"""Prints, as JSON, what this Python's h5py or netCDF4 makes of each file named on standard input.

Usage: read_whole.py h5py|hdf5|netcdf. `hdf5` is the library under h5py, without h5py's own filter.
"""

import json
import sys
from collections.abc import Callable, Iterator
from typing import Any

import h5py
import numpy as np

from common import apart

Seen = str
"""What the reader did, by the names of `Outcome` in h5gauge-file."""

WHOLE, LEFT_OUT, WRONG, ERROR = "whole", "left-out", "wrong-values", "error"
REFUSED, CRASHED, UNKNOWN, NO_NUMPY_TYPE = "refused", "crashed", "unknown", "no-numpy-type"
HIDDEN_BY_DESIGN = {"DIMENSION_LIST", "REFERENCE_LIST"}


def objects(item: Any, seen: set[Any]) -> Iterator[Any]:
    if item.id not in seen:
        seen.add(item.id)
        yield item
        for name in item if isinstance(item, h5py.Group) else []:
            yield from objects(item[name], seen)


def text_length(stored: Any) -> int:
    """Of the fixed-length string in a dataset's records, or 0."""
    member = (stored.dtype.fields or {}).get("member")
    return int(member[0].itemsize) if member and member[0].kind == "S" else 0


def has_wrong_values(stored: Any, values: Any) -> bool:
    """Each dataset of int32 in a fixture holds ones, and each text in a record is all `a`."""
    if length := text_length(stored):
        return bool(np.asarray(values["member"]).tobytes() != b"a" * length * stored.size)
    is_written = stored.shape and stored.dtype == "i4" and (stored.is_virtual or stored.id.get_storage_size())
    return bool(is_written and (values.shape != stored.shape or (values != 1).any()))


def with_h5py(path: str) -> Seen:
    try:
        file = h5py.File(path)
    except OSError:
        return REFUSED
    try:
        for item in objects(file["/"], set()):
            dict(item.attrs)
            if isinstance(item, h5py.Dataset) and has_wrong_values(item, item[()]):
                return WRONG
    except Exception as error:
        is_h5pys_own = isinstance(error, TypeError) or "conversion path" in str(error)
        return NO_NUMPY_TYPE if is_h5pys_own else ERROR
    return WHOLE


def with_hdf5(path: str) -> Seen:
    h5py.h5z.unregister_filter(h5py.h5z.FILTER_LZF)
    seen = with_h5py(path)
    return UNKNOWN if seen == NO_NUMPY_TYPE else seen


def own_attributes(stored: Any) -> set[Any]:
    return (
        set(stored.attrs)
        - HIDDEN_BY_DESIGN
        - ({"CLASS", "NAME"} if getattr(stored, "is_scale", False) else set())
    )


def compare(shown: Any, stored: Any) -> Iterator[Seen]:
    for name in own_attributes(stored):
        yield WHOLE if name in shown.ncattrs() and shown.getncattr(name) is not None else LEFT_OUT
    if isinstance(stored, h5py.Dataset):
        yield WRONG if has_wrong_values(stored, shown[...]) else WHOLE
        return
    members = {**shown.groups, **shown.variables}
    for name, member in stored.items():
        if not isinstance(member, h5py.Datatype):
            yield from compare(members[name], member) if name in members else [LEFT_OUT]


def with_netcdf(path: str) -> Seen:
    import netCDF4

    try:
        root = netCDF4.Dataset(path)
    except Exception:
        return REFUSED
    try:
        return next((seen for seen in compare(root, h5py.File(path)) if seen != WHOLE), WHOLE)
    except Exception:
        return ERROR


def observe(reader: Callable[[str], Seen], path: str) -> Seen:
    seen: Seen | None = apart(lambda: reader(path), seconds=2)
    return seen or CRASHED


if __name__ == "__main__":
    if sys.argv[1] == "netcdf":
        import netCDF4  # noqa: F401  (once, and not in each child)
    chosen = {"h5py": with_h5py, "hdf5": with_hdf5, "netcdf": with_netcdf}[sys.argv[1]]
    print(json.dumps([observe(chosen, line.rstrip("\n")) for line in sys.stdin]))
