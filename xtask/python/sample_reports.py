"""Writes one HTML report of each kind into a folder, for the browser checks."""

import sys
from pathlib import Path

import h5py
import numpy as np

from common import H5GAUGE, output, write_array


def main(folder: Path) -> None:
    with h5py.File(
        write_array(folder / "sample.h5", (24, 300, 400), (12, 100, 100), compression=1), "r+"
    ) as file:
        file.create_dataset("log", data=["a line of the log " * 9] * 3000, compression=1)
        file.create_dataset("ticks", data=np.arange(4000.0), chunks=(1,))
        file["data"].attrs.update(
            {"matrix": np.eye(2), "valid": True, "</td><script>alert(1)</script>": "<b>&"}
        )
    reads = ["sample.h5", "data", "--select", "t,:,:", "--for", "t=0:24", "--reader", "hdf5-1.14"]
    for name, arguments in {
        "storage": ["storage", "sample.h5"],
        "attrs": ["attrs", "sample.h5"],
        "reads": ["reads", *reads],
        "advise": ["advise", *reads],
        "remote": ["remote", "sample.h5", "ticks", "--select", "::50", "--block-size", "4KiB"],
        "traps": ["advise", "sample.h5"],
    }.items():
        (folder / f"{name}.html").write_text(output(H5GAUGE, *arguments, "--format", "html", cwd=folder))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
