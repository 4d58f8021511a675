"""Small files on which a careless remedy would lose something."""

from collections.abc import Callable
from pathlib import Path

import anndata
import h5py
import netCDF4
import numpy as np
import pandas

GRID = np.arange(40_000, dtype="f4").reshape(200, 200)


def neighbours(file: h5py.File) -> None:
    file.create_dataset("mask", data=GRID > 9, dtype="u1", compression="lzf")
    file.create_dataset("labels", data=["a", "bc"] * 50, compression="gzip", shuffle=True)


def references(file: h5py.File) -> None:
    file["rows"] = np.array([(1, file["grid"].ref)], [("id", "i4"), ("target", h5py.ref_dtype)])
    file.attrs["corner"] = file["grid"].regionref[:2, :2]
    file.attrs["whole"] = file["grid"].ref
    file.attrs["nowhere"] = h5py.Reference()


def second_names(file: h5py.File) -> None:
    file["view/grid"], file["shortcut"] = file["grid"], h5py.SoftLink("/grid")


def soft_link(file: h5py.File) -> None:
    file["a_shortcut"], file["away"] = h5py.SoftLink("/grid"), h5py.ExternalLink("gone.h5", "/x")


def data_elsewhere(file: h5py.File) -> None:
    layout = h5py.VirtualLayout((200, 200), "f4")
    layout[:] = h5py.VirtualSource(".", "grid", (200, 200))
    file.create_virtual_dataset("mirror", layout)


def odd_names(file: h5py.File) -> None:
    file.create_dataset('it\'s a "name" $(with) spaces', data=GRID, chunks=(1, 200))
    data = file.create_dataset(b"0\xb0C", data=GRID, chunks=(1, 200))
    data.attrs["flag"] = data.attrs[b"temp\xb0"] = True


def attributes(file: h5py.File) -> None:
    attrs = file["grid"].attrs
    attrs["NAME"], attrs["name"] = np.bytes_("A"), "precious"
    attrs["mask"], attrs["mask_shape"] = np.eye(2, dtype=bool), "taken"
    attrs["a"], attrs["a_b"] = np.ones((), [("b_c", "i4")]), np.full((), 2, [("c", "i4")])
    attrs["many"] = np.ones(20_000, bool)
    attrs["halves"] = np.full(25_000, 0.1, "f2")
    attrs["third"] = np.longdouble(1) / 3
    attrs.create("state", 2**62 + 1, dtype=h5py.enum_dtype({"off": 0, "on": 2**62 + 1}, "u8"))
    attrs.create("ragged", np.array([np.arange(2), np.arange(3)], object), dtype=h5py.vlen_dtype("i8"))


def matrices(file: h5py.File) -> None:
    file.attrs["rotation"], file.attrs["words"] = np.eye(3), [["é", "b"], ["c", ""]]
    file.attrs["waves"] = np.ones((2, 2), "c8")


def image(file: h5py.File) -> None:
    file["grid"].attrs["CLASS"] = np.bytes_("IMAGE")


def openpmd(file: h5py.File) -> None:
    file.attrs["openPMD"], file.attrs["meshesPath"] = np.bytes_("1.1.0"), "meshes/"
    attrs = file.create_dataset("data/0/meshes/rho", data=[1.0]).attrs
    attrs["unitSI"], attrs["unitDimension"], attrs["note"] = [1.602e-19], np.arange(7, dtype="i2"), ""
    file.create_dataset("data/0/meshes/phi", data=[1.0]).attrs["unitSI"] = "1e-3"


ADDITIONS: list[Callable[[h5py.File], None]] = [
    neighbours,
    references,
    second_names,
    soft_link,
    data_elsewhere,
    odd_names,
    attributes,
    matrices,
    image,
    openpmd,
]


def write_netcdf(path: Path, shadowed: bool) -> None:
    with netCDF4.Dataset(path, "w") as file:
        axes = [file.createDimension("y", None), file.createDimension("x", 200)]
        grid = file.createVariable("x" if shadowed else "grid", "f4", axes, chunksizes=(1, 200), zlib=True)
        grid[:], grid.units, grid.comment = GRID + 1, "m", "first units, then this"
        file.createVariable("crs", "i4")


def write_all(folder: Path) -> None:
    for add in [*ADDITIONS, None]:
        with h5py.File(folder / (f"{add.__name__}.h5" if add else "-a plain file's name.h5"), "w") as file:
            file["junk"] = np.zeros(50_000)
            file.create_dataset("grid", data=GRID, chunks=(1, 200), compression="gzip")
            if add:
                add(file)
            del file["junk"]
    write_netcdf(folder / "rechunked.nc", shadowed=False)
    write_netcdf(folder / "shadowed.nc", shadowed=True)
    frame = pandas.DataFrame({"kind": pandas.Categorical(["a", "b"] * 50), "size": range(100)})
    frame.to_hdf(folder / "pandas.h5", key="frame", format="table")
    frame.index = frame.index.astype(str)
    anndata.AnnData(GRID[:100], obs=frame).write_h5ad(folder / "cells.h5ad", compression="gzip")
