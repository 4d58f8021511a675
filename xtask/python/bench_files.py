"""The files that the benchmarks read. Each is written once and then kept."""

import zlib
from collections.abc import Callable
from pathlib import Path

import h5py
import netCDF4
import numpy as np

from common import write_array


def kept(path: Path, write: Callable[[Path], object]) -> Path:
    if not path.exists():
        write(path.with_suffix(".partial"))
        path.with_suffix(".partial").rename(path)
    return path


def many_chunks(folder: Path, rows: int) -> Path:
    """Rows of 1,000 gzip chunks of 8x8 float32, under a version 1 B-tree."""

    def write(path: Path) -> None:
        dice = np.random.default_rng(0)
        samples = [
            zlib.compress(dice.integers(0, 2 + nth % 60, 64).astype("<f4").tobytes()) for nth in range(997)
        ]
        with h5py.File(path, "w", libver=("earliest", "v110")) as file:
            data = file.create_dataset("data", (8 * rows, 8000), "<f4", chunks=(8, 8), compression="gzip")
            for nth, (row, column) in enumerate(np.ndindex(rows, 1000)):
                data.id.write_direct_chunk((8 * row, 8 * column), samples[nth % len(samples)])

    return kept(folder / f"chunks-{rows}k.h5", write)


def many_datasets(folder: Path) -> Path:
    """500 groups of 100 small contiguous datasets, each with three attributes."""
    attributes = {"unitSI": 1.0, "unitDimension": [1.0, 1, -3, -1, 0, 0, 0], "units": np.bytes_("V/m")}

    def write(path: Path) -> None:
        with h5py.File(path, "w", libver=("earliest", "v110")) as file:
            for group, name in np.ndindex(500, 100):
                file.create_dataset(f"g{group:03}/d{name:03}", data=np.arange(16.0)).attrs.update(attributes)

    return kept(folder / "datasets-50k.h5", write)


def many_attributes(folder: Path, count: int) -> Path:
    """Numbers and strings in turn, all in the header of the root group."""

    def write(path: Path) -> None:
        with h5py.File(path, "w", libver=("earliest", "v110")) as file:
            file.attrs.update({f"a{nth}": f"text {nth}" if nth % 2 else nth for nth in range(count)})

    return kept(folder / f"attributes-{count}.h5", write)


def small_chunks(folder: Path) -> Path:
    """256 gzip chunks of 4 KiB."""
    return kept(
        folder / "small-chunks.h5", lambda path: write_array(path, (256, 1024), (1, 1024), compression=4)
    )


def large_chunks(folder: Path) -> Path:
    """The HDF Group's case at full size."""
    return kept(
        folder / "large-chunks.h5",
        lambda path: write_array(path, (60, 30, 9, 717), (4, 30, 9, 717), compression=6),
    )


def maps(folder: Path, repeats: int = 1) -> Path:
    """netCDF-4: 1,200 noisy maps of 250x250 float32, one to a gzip chunk. That is 300 MB, `repeats` times."""
    steps, side = 1200, 250

    def write(path: Path) -> None:
        dice, (y, x) = np.random.default_rng(0), np.indices((side, side))
        mean = 280 + 20 * np.sin(y / 40) * np.cos(x / 55)
        with netCDF4.Dataset(path, "w") as file:
            sizes = {"t": steps * repeats, "y": side, "x": side}
            axes = [file.createDimension(name, size) for name, size in sizes.items()]
            data = file.createVariable("v", "f4", axes, chunksizes=(1, side, side), zlib=True, complevel=1)
            for step in range(steps if repeats == 1 else 0):
                data[step] = np.round(16 * (mean + 5 * np.sin(step / 58) + dice.normal(0, 0.3, y.shape))) / 16
        if repeats > 1:
            with h5py.File(maps(folder)) as once, h5py.File(path, "r+") as file:
                source, target = once["v"].id, file["v"].id
                for step in range(steps * repeats):
                    target.write_direct_chunk((step, 0, 0), source.read_direct_chunk((step % steps, 0, 0))[1])

    return kept(folder / f"maps-{repeats}.nc", write)


def year_of_maps(folder: Path) -> Path:
    """Hourly maps at a quarter of a degree, one to a gzip chunk. They are zeros, so the file is small."""

    def write(path: Path) -> None:
        blank = zlib.compress(bytes(4 * 721 * 1440))
        with h5py.File(path, "w") as file:
            data = file.create_dataset("t2m", (8760, 721, 1440), "f4", chunks=(1, 721, 1440), compression=4)
            for hour in range(len(data)):
                data.id.write_direct_chunk((hour, 0, 0), blank)

    return kept(folder / "year-of-maps.h5", write)
