"""What the scripts share: running h5gauge, writing an array, and counting reads without h5gauge."""

import bisect
import io
import json
import math
import os
import pickle
import resource
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import h5py
import numpy as np

H5GAUGE = os.environ.get("H5GAUGE", "h5gauge")
# h5py needs minutes and many gigabytes to read each of these whole.
TOO_LARGE = ["a_year_of_maps.h5", "long_series.h5"]

Word = str | int | float | Path
Request = tuple[int, int, int]
"""A chunk's row-major index, an offset within it, and a length."""


def run(*command: Word, cwd: Path | None = None) -> "subprocess.CompletedProcess[str]":
    words = [str(word) for word in command]
    return subprocess.run(words, capture_output=True, text=True, errors="replace", cwd=cwd, check=False)


def output(*command: Word, cwd: Path | None = None) -> str:
    done = run(*command, cwd=cwd)
    require(done.returncode == 0, f"{done.args} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


def report(*arguments: Word) -> Any:
    return json.loads(output(H5GAUGE, *arguments, "--format", "json"))


def require(holds: object, complaint: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {complaint}")


def apart(work: Callable[[], Any], seconds: int = 10) -> Any:
    """The result of `work` in a process of its own, or None if it raises, crashes, spins or bloats."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
            resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
            warnings.simplefilter("ignore")
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            with open(writing, "wb") as pipe:
                pipe.write(pickle.dumps(work()))
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        result = pipe.read()
    os.waitpid(child, 0)
    return pickle.loads(result) if result else None


def beside_corpus(name: str) -> Path | None:
    """A file or folder of public material, if `H5GAUGE_CORPUS` is set and that lies beside it."""
    if "H5GAUGE_CORPUS" not in os.environ:
        return None
    corpus = Path(os.environ["H5GAUGE_CORPUS"]).resolve()
    path = corpus if name == "corpus" else corpus.parent / name
    return path if path.exists() else None


def tool(environment: str, name: str) -> Path:
    return Path(os.environ[environment], "bin", name)


def write_array(
    path: Path, shape: tuple[int, ...], chunks: tuple[int, ...] | None, name: str = "data", **options: Any
) -> Path:
    """A float32 array whose values gzip can shrink, but not to nothing."""
    values = np.random.default_rng(1).integers(0, 200, shape).astype("f4")
    with h5py.File(path, "w", libver=("earliest", "v110")) as file:
        file.create_dataset(name, data=values, chunks=chunks, **options)
    return path


class Chunks:
    """Where a dataset's raw data lies, by h5py's account."""

    def __init__(self, path: Path, name: str = "data") -> None:
        self.extents: list[tuple[int, int, int]] = []
        with h5py.File(path) as file:
            dataset = file[name]
            if dataset.chunks is None:
                self.extents.append((dataset.id.get_offset(), dataset.id.get_storage_size(), 0))
                return
            grid = [
                math.ceil(length / step) for length, step in zip(dataset.shape, dataset.chunks, strict=True)
            ]

            def add(chunk: Any) -> None:
                index = 0
                for at, step, chunks in zip(chunk.chunk_offset, dataset.chunks, grid, strict=True):
                    index = index * chunks + at // step
                self.extents.append((chunk.byte_offset, chunk.size, index))

            dataset.id.chunk_iter(add)
        self.extents.sort()

    def raw(self, reads: Iterable[tuple[int, int]]) -> list[Request]:
        """Those of the reads, each an offset and a length, that lie inside a chunk."""
        requests = []
        for offset, length in reads:
            before = bisect.bisect(self.extents, offset, key=lambda extent: extent[0])
            if before:
                start, size, index = self.extents[before - 1]
                if offset + length <= start + size:
                    requests.append((index, offset - start, length))
        return requests


class TracingFile(io.BytesIO):
    """A file in memory that notes each read that h5py makes of it."""

    def __init__(self, path: Path) -> None:
        super().__init__(path.read_bytes())
        self.reads: list[tuple[int, int]] = []

    def readinto(self, buffer: Any) -> int:
        self.reads.append((self.tell(), len(buffer)))
        return super().readinto(buffer)


def under_strace(path: Path, *command: Word, name: str = "data") -> tuple[list[Request], str]:
    """The system calls by which a command and its children read a dataset's raw data, and its output."""
    prefix = path.with_suffix(".strace")
    printed = output(
        "strace", "-ff", "-qq", "-s", 0, "-e", "trace=pread64", "-P", path, "-o", prefix, *command
    )
    reads = []
    for log in path.parent.glob(f"{prefix.name}.*"):
        for line in log.read_text().splitlines():
            if line.startswith("pread64("):
                length, offset = line[: line.rindex(")")].split(", ")[-2:]
                reads.append((int(offset), int(length)))
        log.unlink()
    return Chunks(path, name).raw(reads), printed
