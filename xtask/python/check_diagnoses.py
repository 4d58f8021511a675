"""Has real writers make sound files that look broken, and checks what h5gauge says of each."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np

from common import H5GAUGE, Word, output, report, require, run, tool

WRITER = """
import sys, h5py, numpy as np
path, mode = sys.argv[1:]
file = h5py.File(path, "w", libver=("v110", "v110") if mode != "old" else None, locking=mode != "unlocked")
rows = file.create_dataset("rows", (0, 100), "f4", maxshape=(None, 100), chunks=(10, 100), compression=1)
if mode == "swmr":
    file.swmr_mode = True
for count in range(1, 501):
    rows.resize(count, 0)
    rows[-1] = np.random.random(100)
    if count % 100 == 0 or mode == "swmr":
        rows.flush() if mode == "swmr" else file.flush()
print("written", flush=True)
sys.stdin.read()
"""


def says(words: list[str], *arguments: Word, status: int = 0) -> None:
    done = run(H5GAUGE, *arguments)
    printed = " ".join((done.stdout + done.stderr).split())
    blames = any(word in printed for word in ("damaged", "truncated", "Restore", "Dead space"))
    holds = done.returncode == status and not blames and all(word in printed for word in words)
    require(holds, f"{arguments} should exit with {status} and say {words}, not {done}")


def check_writers(folder: Path) -> None:
    for mode in ("swmr", "new", "old", "unlocked"):
        path = folder / f"{mode}.h5"
        command = [sys.executable, "-c", WRITER, str(path), mode]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
            require(writer.stdout and writer.stdout.readline(), f"the {mode} writer failed")
            for name in ("storage", "attrs", "advise"):
                says([f"(process {writer.pid}) has it open for writing"], name, path)
            says(["50 raw reads", "measured"], "reads", path, "rows", "--pattern", "rows")
            writer.kill()
        if mode == "old":
            continue
        says(["still marked as open for writing", "h5clear -s"], "attrs", path, "--check", status=1)
        (warning,) = report("storage", path)["warnings"]
        copy = shutil.copy(path, folder / "cleared.h5")
        program, *flags = warning.split("`")[1].split()
        output(tool("HDF5_TOOLS", program), *flags, copy)
        with h5py.File(copy) as file:
            require(file["rows"][:].all() and len(file["rows"]) == 500, f"{warning}: rows are missing")
        require(report("storage", copy)["warnings"] == [], "the cleared copy still gets a warning")


def check_spread_files(folder: Path) -> None:
    for libver in ("earliest", "v110"):
        with h5py.File(folder / "part%d.h5", "w", "family", libver=libver, memb_size=1 << 14) as file:
            file["ones"] = np.ones(5000)
        says(["first member of a family"], "storage", folder / "part0.h5", status=2)
        says(["later member of a family"], "storage", folder / "part1.h5", status=2)
        with h5py.File(folder / "halves", "w", "split", libver=libver) as file:
            file["ones"] = np.ones(5000)
        says(["split"], "attrs", folder / "halves-m.h5", status=2)
        says(["split"], "attrs", folder / "halves-r.h5", status=2)


def check_unusual_datasets(path: Path) -> None:
    with h5py.File(path, "w") as file:
        file.create_dataset("snappy", data=np.zeros((9, 999)), **hdf5plugin.Blosc("snappy"))
        file.create_dataset("vast", (1 << 40, 1 << 22), "f8", chunks=(10, 10))[0, 0] = 1
    says(["blosc with snappy", "--predict"], "reads", path, "snappy", "--pattern", "rows", status=2)
    says(["/vast spans 2^64 bytes or more"], "storage", path)
    says(["/vast spans too much"], "advise", path)
    says(["spans more bytes"], "reads", path, "vast", "--select", "0,0", status=2)


def check_narrow_numbers(path: Path) -> None:
    """Nine bits in 32, as nbit data has. Newer releases refuse such a type, so it is patched in."""
    with h5py.File(path, "w") as file:
        file.create_dataset("packed", data=np.arange(100, dtype="<i4"), chunks=(50,))
    whole = bytes([0x10, 0x08, 0, 0, 4, 0, 0, 0, 0, 0, 32, 0])
    require(path.read_bytes().count(whole) == 1, "the datatype's message is not where it was")
    path.write_bytes(path.read_bytes().replace(whole, whole[:10] + bytes([9, 0])))
    says(["1 dataset"], "storage", path)
    says(["2 raw reads"], "reads", path, "packed", "--pattern", "rows")


def check_pages(path: Path) -> None:
    for page_bytes, junk in ((1 << 22, False), (1 << 16, False), (1 << 16, True)):
        with h5py.File(path, "w", fs_strategy="page", fs_page_size=page_bytes) as file:
            file["junk"] = np.ones(1_000_000 if junk else 1)
            file.create_dataset("data", data=np.ones((20, 5000)), chunks=(1, 5000))
            del file["junk"]
        findings = {it["finding"]: it["bytes"] for it in report("storage", path)["findings"]}
        dead = findings.get("dead-space", 0)
        require(abs(dead - 8_000_000 * junk) <= 3 * page_bytes * junk, f"pages of {page_bytes}: {findings}")


def check_padding(path: Path) -> None:
    values = np.random.default_rng(0).integers(0, 500, 24_000)
    for compression in ("gzip", "lzf"):
        with h5py.File(path, "w") as file:
            options = {"data": values, "compression": compression, "shuffle": True, "maxshape": (None,)}
            padded, tight = (file.create_dataset(f"{n}", chunks=(n,), **options) for n in (800_000, 24_000))
            saved = padded.id.get_storage_size() - tight.id.get_storage_size()
        (finding,) = report("storage", path)["findings"]
        require(0.5 < finding["bytes"] / saved < 2, f"{compression}: a rewrite saves {saved}, not {finding}")


def check_blobs(path: Path) -> None:
    with h5py.File(path, "w") as file:
        for name, chunks in (("whole", None), ("chunked", (1000,))):
            blobs = file.create_dataset(name, (1000,), h5py.vlen_dtype("u1"), chunks=chunks)
            for index in range(1000):
                blobs[index] = np.zeros(8 if index < 400 else 160_000, "u1")
    # A child's peak counts what its parent held when it forked, so a small one stands between.
    measure = "import os, resource, sys; os.spawnv(os.P_WAIT, sys.argv[1], sys.argv[1:]); "
    measure += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    peak = int(output(sys.executable, "-c", measure, H5GAUGE, "storage", path).split()[-1]) >> 10
    charged = [it["heapBytes"] for it in report("storage", path)["datasets"]]
    require(peak < 48 and charged == [1000 * 16 + 400 * 8 + 600 * 160_000] * 2, f"{peak} MiB, {charged}")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        check_writers(folder)
        check_spread_files(folder)
        for check in (check_unusual_datasets, check_narrow_numbers, check_pages, check_padding, check_blobs):
            check(folder / "file.h5")
    print(
        "diagnoses: live and crashed writers, families, odd datasets, pages, padding and blobs are told right"
    )


if __name__ == "__main__":
    main()
