"""One small file for each trait that may keep a reader from a file. Each is named after its rule.

Every file has `/ok`. Whatever a fixture adds, a reader should show whole.
"""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import numpy as np

from common import apart

Build = Callable[[Path], object]
ONES = np.ones(256, "i4")
ODD_NAMES: dict[str, str | bytes] = {
    "not UTF-8": b"temp\xb0C",
    "not normalised": "tempe\u0301rature",
    "too long": "n" * 300,
}
RESERVED_NAMES = [
    "CLASS",
    "NAME",
    "_ARRAY_DIMENSIONS",
    "_Codecs",
    "_Format",
    "_IsNetcdf4",
    "_NCZARR_ATTR",
    "_SuperblockVersion",
    "_nczarr_array",
    "_nczarr_attr",
    "_nczarr_group",
    "_nczarr_superblock",
]
FILTERS: dict[str, Any] = {
    "gzip": {"compression": "gzip"},
    "shuffle": {"shuffle": True},
    "fletcher32": {"fletcher32": True},
    "szip": {"compression": "szip"},
    "scaleoffset": {"scaleoffset": 0},
    "lzf": {"compression": "lzf"},
    **{
        f"blosc with {codec}": hdf5plugin.Blosc(codec)
        for codec in ("blosclz", "lz4", "lz4hc", "snappy", "zlib", "zstd")
    },
    "blosc2": hdf5plugin.Blosc2(),
    "bzip2": hdf5plugin.BZip2(),
    "bitshuffle": hdf5plugin.Bitshuffle(),
    "lz4": hdf5plugin.LZ4(),
    "zfp": hdf5plugin.Zfp(reversible=True),
    "zstd": hdf5plugin.Zstd(),
}
PRIVATE_FILTER = 400


def sized(base: h5py.h5t.TypeID, change: Callable[[Any], None]) -> h5py.h5t.TypeID:
    copy = base.copy()
    change(copy)
    return copy


def tagged() -> h5py.h5t.TypeID:
    return sized(h5py.h5t.create(h5py.h5t.OPAQUE, 4), lambda it: it.set_tag(b"a tag"))


def leaf_types() -> dict[str, h5py.h5t.TypeID]:
    named: dict[str, Any] = {
        "integer": ">u2",
        "float": "f8",
        "float16": "f2",
        "long-double": np.longdouble,
        "character": "S1",
        "fixed-string": "S5",
        "variable-string": h5py.string_dtype(),
        "opaque": "V4",
        "reference": h5py.ref_dtype,
        "enum": bool,
        "compound": "c8",
        "array": ("f4", (2,)),
        "vlen": h5py.vlen_dtype("i4"),
    }
    types = {name: h5py.h5t.py_create(np.dtype(it), logical=True) for name, it in named.items()}
    types["space-padded-string"] = sized(
        types["fixed-string"], lambda it: it.set_strpad(h5py.h5t.STR_SPACEPAD)
    )
    types["bitfield"] = h5py.h5t.STD_B8LE.copy()
    types["odd integer"] = sized(h5py.h5t.STD_I16LE, lambda it: it.set_precision(12))
    types["tagged opaque"] = tagged()
    types["complex"] = h5py.h5t.COMPLEX_IEEE_F32LE.copy()
    return types


def record_with(member: h5py.h5t.TypeID) -> h5py.h5t.TypeID:
    record = h5py.h5t.create(h5py.h5t.COMPOUND, 8 + member.get_size())
    record.insert(b"number", 0, h5py.h5t.IEEE_F64LE)
    record.insert(b"member", 8, member)
    return record


def adding(add: Callable[[h5py.File], object], **options: Any) -> Build:
    def build(path: Path) -> None:
        with h5py.File(path, "w", **options) as file:
            file["ok"] = ONES[:4]
            add(file)

    return build


def linking(**links: Any) -> Build:
    return adding(lambda file: file.update(links))


def patched(build: Build, old: bytes, new: bytes) -> Build:
    """For what h5py will not write. The oldest format has no checksums."""

    def patch(path: Path) -> None:
        build(path)
        assert path.read_bytes().count(old) == 1, path
        path.write_bytes(path.read_bytes().replace(old, new))

    return patch


def add_typed(file: h5py.File, datatype: h5py.h5t.TypeID, shape: tuple[int, ...], written: bool) -> None:
    data = h5py.h5d.create(file.id, b"d", datatype, h5py.h5s.create_simple(shape), dcpl=timeless())
    if not written:
        return
    if datatype.get_class() == h5py.h5t.STRING:
        h5py.Dataset(data)[...] = b"a"
        return
    has_text = datatype.get_class() == h5py.h5t.COMPOUND and is_fixed_string(datatype.get_member_type(1))
    values = np.full(shape, (b"a" if has_text else b"\0") * datatype.get_size(), f"V{datatype.get_size()}")
    data.write(h5py.h5s.ALL, h5py.h5s.ALL, values, mtype=datatype)


def is_fixed_string(datatype: h5py.h5t.TypeID) -> bool:
    return isinstance(datatype, h5py.h5t.TypeStringID) and not datatype.is_variable_str()


def partly_written_strings(file: h5py.File) -> None:
    file.create_dataset("d", (4,), h5py.string_dtype(), chunks=(2,), fillvalue=b"none")[0] = "a"


def typed(
    datatype: h5py.h5t.TypeID,
    committing: Sequence[h5py.h5t.TypeID] = (),
    shape: tuple[int, ...] | None = (3,),
    written: bool = True,
) -> Build:
    """A dataset of this type, unless there is no shape. Committed types come first, by name."""

    def add(file: h5py.File) -> None:
        for nth, named in enumerate(committing):
            named.copy().commit(file.id, f"a_type_{nth}".encode())
        if shape is not None:
            add_typed(file, datatype, shape, written)

    return adding(add)


def timeless() -> Any:
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_obj_track_times(False)
    return creation


def by_id(number: int, used: bool) -> Build:
    """A dataset under an optional filter that is known by its number alone."""

    def add(file: h5py.File) -> None:
        creation = timeless()
        creation.set_chunk(ONES.shape)
        creation.set_filter(number, h5py.h5z.FLAG_OPTIONAL)
        data = h5py.h5d.create(
            file.id, b"d", h5py.h5t.STD_I32LE, h5py.h5s.create_simple(ONES.shape), dcpl=creation
        )
        if h5py.h5z.filter_avail(number):
            data.write(h5py.h5s.ALL, h5py.h5s.ALL, ONES)
        else:
            data.write_direct_chunk((0,), ONES.tobytes(), filter_mask=0 if used else 1)

    return adding(add)


def left_open(swmr: bool) -> Build:
    def write_and_die(path: Path) -> None:
        file = h5py.File(path, "w", libver=("v110", "v110"))
        file["ok"] = ONES[:4]
        if swmr:
            file.swmr_mode = True
        file.flush()
        os._exit(0)

    return lambda path: apart(lambda: write_and_die(path))


def virtual(source_file: str, source: str, length: int = 4, **options: Any) -> Build:
    creation, space = timeless(), h5py.h5s.create_simple((length,))
    creation.set_virtual(space, source_file.encode(), source.encode(), space)
    return adding(
        lambda file: h5py.h5d.create(file.id, b"d", h5py.h5t.STD_I32LE, space, dcpl=creation), **options
    )


def scaled(*axes: list[str], lengths: int = 4) -> Build:
    """A 4x4 dataset with the named scales on each axis."""

    def add(file: h5py.File) -> None:
        data = file.create_dataset("g/d", data=np.ones((4, 4), "i4"))
        for axis, names in zip(data.dims, axes, strict=True):
            for name in names:
                file[name] = ONES[:lengths]
                file[name].make_scale(name)
                axis.attach_scale(file[name])

    return adding(add)


def lone_scale(shape: tuple[int, ...]) -> Build:
    return adding(lambda file: file.create_dataset("x", data=np.ones(shape, "i4")).make_scale("x"))


def then(build: Build, change: Callable[[h5py.File], object]) -> Build:
    def both(path: Path) -> None:
        build(path)
        with h5py.File(path, "r+") as file:
            change(file)

    return both


def with_attribute(name: str | bytes, value: Any = 1.5, on: str = "ok", **options: Any) -> Build:
    return adding(lambda file: file[on].attrs.create(name, value), **options)


def with_dataset(name: str | bytes = "d", **options: Any) -> Build:
    return adding(lambda file: file.create_dataset(name, data=ONES, **options))


def with_group(name: str | bytes) -> Build:
    return adding(lambda file: file.create_group(name))


def cut_short(path: Path) -> None:
    with_dataset()(path)
    path.write_bytes(path.read_bytes()[:-100])


def first_of_family(path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        with_members = adding(lambda file: file.update(d=ONES), driver="family", memb_size=2048)
        with_members(Path(folder, "member%d"))
        path.write_bytes(Path(folder, "member0").read_bytes())


def corrupt_chunk(path: Path) -> None:
    with_dataset(fletcher32=True)(path)
    path.write_bytes(path.read_bytes().replace(ONES.tobytes(), bytes(ONES.nbytes)))


def of_types() -> Iterator[tuple[str, Build]]:
    leaves = leaf_types()
    types: dict[str, tuple[h5py.h5t.TypeID, list[h5py.h5t.TypeID]]] = {}
    for name, leaf in leaves.items():
        types[name] = leaf, []
        for outer, wrap in (("compound with", record_with), ("vlen of", h5py.h5t.vlen_create)):
            if name not in ("integer", "float"):
                types[f"{outer} {name}"] = wrap(leaf), []
            if name in ("compound", "enum", "opaque", "vlen"):
                types[f"{outer} committed {name}"] = wrap(leaf), [leaf]
    for name, (datatype, parts) in types.items():
        yield f"dataset of {name}", typed(datatype, parts)
        yield f"dataset of {name}, committed", typed(datatype, [*parts, datatype])
        yield f"committed {name}", typed(datatype, [*parts, datatype], shape=None)
    for name in ("fixed-string", "space-padded-string", "variable-string"):
        yield f"dataset of {name}, scalar", typed(leaves[name], shape=())
        yield f"dataset of {name}, unwritten", typed(leaves[name], written=False)
    whole = bytes([0x10, 0x08, 0, 0, 8, 0, 0, 0, 0, 0, 64, 0])
    yield "dataset of narrow integer", patched(typed(h5py.h5t.STD_I64LE), whole, whole[:10] + bytes([9, 0]))
    scalar = h5py.h5s.create(h5py.h5s.SCALAR)
    yield (
        "attribute of tagged opaque",
        adding(lambda file: h5py.h5a.create(file["ok"].id, b"a", tagged(), scalar)),
    )


def fixtures() -> Iterator[tuple[str, Build]]:
    yield "plain", adding(lambda _: None)
    yield "open for writing", left_open(swmr=False)
    yield "open for SWMR writing", left_open(swmr=True)
    yield "not HDF5", lambda path: path.write_text("words")
    yield "truncated", cut_short
    yield "first of a family", first_of_family
    yield "corrupt chunk", corrupt_chunk
    yield "user block", adding(lambda _: None, userblock_size=512)
    yield "paged", adding(lambda _: None, fs_strategy="page", fs_page_size=1024)
    gzipped = adding(lambda file: file.create_dataset("d", data=ONES, compression="gzip"), libver="latest")
    yield "layout of 2.0", gzipped
    yield (
        "type of 2.0",
        adding(lambda file: file.create_dataset("d", data=np.ones(3, "i4,f4")), libver="latest"),
    )
    for holder, path in (("dataset", "ok"), ("group", "/")):
        newest = with_attribute("a", np.ones((), "i4,f4"), on=path, libver="latest")
        yield f"{holder}'s attribute with a type of 2.0", newest
        yield f"{holder}'s attribute with two axes", with_attribute("a", np.ones((2, 2)), on=path)
        for fault, name in ODD_NAMES.items():
            yield f"{holder}'s attribute name {fault}", with_attribute(name, on=path)
    yield "strings with a fill value, partly written", adding(partly_written_strings)
    yield "null dataset", linking(d=h5py.Empty("i4"))
    yield "virtual", virtual(".", "ok")
    yield "virtual with no source", virtual("gone.h5", "ok")
    yield "virtual of 2.0", virtual(".", "ok", libver="latest")
    yield "virtual with a source of 2.0", virtual("layout-of-2.0.h5", "d", length=len(ONES))
    yield "external data", with_dataset(external="ones.raw")
    yield (
        "external data with no file",
        adding(lambda file: file.create_dataset("d", (4,), "i4", external="gone.raw")),
    )

    yield "soft link", linking(d=h5py.SoftLink("/ok"))
    yield "dangling link", linking(d=h5py.SoftLink("/gone"))
    yield "external link", linking(d=h5py.ExternalLink("plain.h5", "/ok"))
    yield "external link to a dataset with scales", linking(d=h5py.ExternalLink("scales.h5", "/g/d"))
    yield "external link to a lost dataset", linking(d=h5py.ExternalLink("dataset-of-reference.h5", "/d"))
    yield "broken external link", linking(d=h5py.ExternalLink("gone.h5", "/ok"))
    yield (
        "user-defined link",
        patched(linking(d=h5py.ExternalLink("plain.h5", "/ok")), b"\x40\x01d", b"\x41\x01d"),
    )
    yield "second name", adding(lambda file: file.update({"g/d": file["ok"]}) or file.update(h=file["g"]))
    yield "circle of links", adding(lambda file: file.update({"g/up": file["/"]}))
    for fault, name in ODD_NAMES.items():
        yield f"dataset name {fault}", with_dataset(name)
        yield f"group name {fault}", with_group(name)
    for name in RESERVED_NAMES:
        yield f"attribute named {name}", with_attribute(name)

    yield "scales", scaled(["x"], ["g/y"])
    yield "scale on the first axis only", scaled(["x"], [])
    yield "scale on a later axis only", scaled([], ["y"])
    yield "scale that is gone", then(scaled(["x"], ["y"]), lambda file: file.pop("y"))
    yield "scale with two axes", lone_scale((4, 4))
    yield "scale with no axis", lone_scale(())
    yield "two scales on an axis", scaled(["x", "z"], ["y"])
    yield "scale out of sight", scaled(["x"], ["h/y"])
    yield "scale too long", scaled(["x"], ["y"], lengths=6)
    yield "scale too short", scaled(["x"], ["y"], lengths=3)

    for name, options in FILTERS.items():
        yield f"filter {name}", with_dataset(**options)
    yield "filter nbit", by_id(h5py.h5z.FILTER_NBIT, used=True)
    yield "filter of another kind", by_id(PRIVATE_FILTER, used=True)
    yield "filter that no chunk uses", by_id(PRIVATE_FILTER, used=False)
    yield from of_types()


def file_name(rule: str) -> str:
    return "-".join(rule.replace(",", "").replace("'s", "").split()) + ".h5"


def write_all(folder: Path) -> dict[str, Path]:
    """The files by rule."""
    os.chdir(folder)
    paths = {}
    for rule, build in fixtures():
        paths[rule] = folder / file_name(rule)
        build(paths[rule])
    return paths


if __name__ == "__main__":
    write_all(Path(sys.argv[1]).resolve())
