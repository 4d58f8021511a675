"""What a file holds, by h5py's account alone, in a form that two files can be compared by."""

import hashlib
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin  # noqa: F401  (registers the filters that h5py lacks)
import numpy as np

Facts = dict[tuple[bytes, str], Any]
"""By an object's first name, and what is said of it. An attribute is `@` and its name."""

UNREADABLE = (OSError, TypeError, ValueError, KeyError, RuntimeError)
LARGEST_READ = 1 << 28
LONGEST_LIST = 1 << 16


def attribute_key(name: str | bytes) -> str:
    return f"@{name!r}"


def leaves(value: Any, file: h5py.File) -> list[Any]:
    """The numbers and strings in a value, in order. A reference counts as the path that it leads to."""
    if isinstance(value, h5py.Empty):
        return []
    if isinstance(value, h5py.Reference):
        is_region = value and isinstance(value, h5py.RegionReference)
        region = h5py.h5r.get_region(value, file.id) if is_region else None
        extent = (
            region
            and region.get_select_npoints()
            and (region.get_select_npoints(), region.get_select_bounds())
        )
        return leaves([file[value].name if value else "", *([extent] if extent else [])], file)
    if isinstance(value, np.ndarray) and value.dtype.kind in "iuf" and value.size > LONGEST_LIST:
        return [hashlib.sha256(value.tobytes()).digest()]
    if isinstance(value, np.ndarray | np.generic) and not isinstance(value, np.longdouble | np.clongdouble):
        return leaves(value.tolist(), file)
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in leaves(item, file)]
    if isinstance(value, complex):
        return [value.real, value.imag]
    return [value.encode(errors="surrogateescape") if isinstance(value, str) else value]


def values(holder: Any, key: Any, file: h5py.File) -> Any:
    try:
        value = holder[key]
        if isinstance(value, np.ndarray) and value.dtype.kind in "iufb" and value.itemsize <= 8:
            return hashlib.sha256(value.tobytes()).digest()
        return repr(leaves(value, file))
    except UNREADABLE:
        return "unreadable"


def of_dataset(data: h5py.Dataset, file: h5py.File) -> dict[str, Any]:
    stored = data.id.get_type()
    facts: dict[str, Any] = {
        "type": (stored.get_class(), stored.get_size()),
        "shape": (data.shape, data.maxshape),
    }
    # h5py crashes on records that hold arrays of strings.
    is_risky = stored.get_class() == h5py.h5t.COMPOUND and stored.detect_class(h5py.h5t.ARRAY)
    if (data.size or 0) * stored.get_size() <= LARGEST_READ and not is_risky:
        facts["values"] = values(data, (), file)
    has_fill = data.id.get_create_plist().fill_value_defined() == h5py.h5d.FILL_VALUE_USER_DEFINED
    if has_fill and stored.get_class() in (h5py.h5t.INTEGER, h5py.h5t.FLOAT):
        facts["fill"] = repr(data.fillvalue)
    return facts


def facts_of(path: Path) -> Facts:
    facts: Facts = {}
    with h5py.File(path) as file:
        first_names = {file["/"].id: b"/"}
        waiting = [b"/"]
        while waiting:
            name = waiting.pop()
            item = file[name]
            for key in item.attrs:
                stored = item.attrs.get_id(key)
                form = stored.get_type().get_class(), stored.get_type().get_size(), stored.shape
                facts[name, attribute_key(key)] = form, values(item.attrs, key, file)
            if isinstance(item, h5py.Dataset):
                facts.update({(name, key): fact for key, fact in of_dataset(item, file).items()})
            if not isinstance(item, h5py.Group):
                continue
            links = item.id.links
            facts[name, "order"] = sorted(item.id, key=lambda link: (links.get_info(link).corder, link))
            for link in sorted(item.id):
                child = name.rstrip(b"/") + b"/" + link
                if (kind := links.get_info(link).type) != h5py.h5l.TYPE_HARD:
                    has_value = kind in (h5py.h5l.TYPE_SOFT, h5py.h5l.TYPE_EXTERNAL)
                    facts[child, "link"] = links.get_val(link) if has_value else kind
                    continue
                facts[child, "link"] = first_names.setdefault(h5py.h5o.open(item.id, link), child)
                if facts[child, "link"] == child:
                    waiting.append(child)
        with path.open("rb") as raw:
            facts[b"/", "user block"] = raw.read(file.userblock_size)
    return facts


def differences(before: Facts, after: Facts) -> list[tuple[bytes, str]]:
    return sorted(key for key in before.keys() | after.keys() if before.get(key) != after.get(key))
