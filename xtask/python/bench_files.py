"""The files that the benchmarks read. Each is written once and then kept."""

import zlib
from collections.abc import Callable
from pathlib import Path

import h5py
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
