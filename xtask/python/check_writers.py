"""Records programs that write, and holds the chunk writes predicted from each trace against strace's count.

Advised fixes are then pasted into the program, which must store the same values with the writes promised.
"""

import contextlib
import os
import re
import sys
import tempfile
import textwrap
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from common import H5GAUGE, Word, beside_corpus, output, report, require

START = (
    "import sys\nimport numpy as np\npath = sys.argv[1]\n"
    "def values(step): return np.random.default_rng(step).integers(0, 40, row).astype('f4')\n"
)


@dataclass
class Program:
    """In the parts that a fix can replace. `write` and `flush` run for each step."""

    steps: int
    opening: str
    creation: str
    write: str
    flush: str = ""
    then: str = ""
    python: str = sys.executable

    def source(self) -> str:
        loop = textwrap.indent(f"{self.write}\n{self.flush}", "    ")
        return (
            f"{START}{self.opening}\n{self.creation}\nfor step in range({self.steps}):\n{loop}\n{self.then}"
        )


FRAMES = Program(
    32,
    "import h5py\nrow, mode, options = (256, 256), 'w', {}\nf = h5py.File(path, mode)",
    "shape, dtype, options = (1000, *row), 'f4', dict(compression='lzf')\n"
    "dset = f.create_dataset('data', shape, dtype, chunks=True, **options)",
    "dset[step] = values(step)",
    then="f.close()",
)
SWMR_LOGGER = Program(
    500,
    "import h5py\nrow, mode, options = (16,), 'w', dict(libver='v110')\nf = h5py.File(path, mode, **options)",
    "shape, dtype, options = (0, *row), 'f4', dict(maxshape=(None, *row), compression=1)\n"
    "dset = f.create_dataset('data', shape, dtype, chunks=(100, 16), **options)\nf.swmr_mode = True",
    "dset.resize(step + 1, axis=0)\ndset[step] = values(step)",
    "dset.flush()",
    "f.close()",
)
ALONG_TIME = Program(
    48,
    "import netCDF4\nrow = (90, 180)\nnc = netCDF4.Dataset(path, 'w')",
    "dtype, dimensions, options = 'f4', ('time', 'y', 'x'), dict(zlib=True, complevel=1)\n"
    "for name, length in zip(dimensions, (None, *row)): nc.createDimension(name, length)\n"
    "var = nc.createVariable('data', dtype, dimensions, chunksizes=(12, 45, 100), **options)",
    "var[step] = values(step)",
    "nc.sync()",
    "nc.close()",
)


def with_fix(program: Program, fix: Any) -> Program:
    """The program as someone who pasted the fix's code would have it."""
    code = fix["code"]

    def replacing(start: str, part: str) -> str:
        replaced, count = re.subn(rf"(?m)^{start}.*$", lambda _: code, part)
        require(count == 1, f"there is no place for:\n{code}")
        return replaced

    match fix["fix"]:
        case "cache" if "h5py" in code:
            return replace(program, opening=replacing("f = ", program.opening))
        case "rechunk":
            return replace(program, creation=replacing("(dset|var) = ", program.creation))
        case "flush-less":
            return replace(program, flush=code)
        case "keep-open":
            creation = f"{program.creation}\n{code}"
            return replace(program, creation=creation, write=program.write.replace("f['data']", "dset"))
        case "batch":
            creation, then = f"{program.creation}\n{code}", f"batch_data.store()\n{program.then}"
            write = "batch_data.put(step, values(step))"
            return replace(program, creation=creation, write=write, flush="", then=then)
        case "presize":
            creation = replacing("for name, length", program.creation)
            return replace(program, creation=creation)
    sys.exit(f"FAILED: this check cannot paste:\n{code}")


def is_chunk(start: bytes, length: int) -> bool:
    """A zlib stream, or else something too long for metadata that bears none of its signatures."""
    return start[:2] == b"\x78\x01" or (
        length > 2200 and not re.search(rb"HDF|TREE|OHDR|GCOL|[EF]A[DHIS]", start)
    )


def chunk_writes(path: Path, *command: Word) -> int:
    log = path.with_suffix(".strace")
    path.write_bytes(b"")
    trace: list[Word] = [
        "strace",
        "-f",
        "-qq",
        "-xx",
        "-s",
        1024,
        "-e",
        "trace=pwrite64",
        "-P",
        path,
        "-o",
        log,
    ]
    output(*trace, *command, cwd=path.parent)
    calls = re.findall(r'pwrite64\(\d+, "([^"]*)"\.*, (\d+),', log.read_text())
    return sum(is_chunk(bytes.fromhex(start.replace("\\x", "")), int(length)) for start, length in calls)


def recorded(name: str, path: Path, *command: Word) -> Any:
    """The advice on the command, once its prediction has been held against strace."""
    trace = path.with_suffix(".trace")
    counted = chunk_writes(path, H5GAUGE, "record", "--output", trace, "--", *command)
    advice = report("advise", "--trace", trace)
    [written] = advice["written"]
    require(
        written["rawWrites"] == counted > 0, f"{name}: predicted {written['rawWrites']}, counted {counted}"
    )
    read_back = advice["program"]["rawReads"]
    print(f"writers: {name}: {counted} chunk writes, predicted and counted; {read_back} read back")
    return advice


def stored(path: Path) -> Any:
    with h5py.File(path) as file:
        return file["data"][:64], file["data"][-1], file["data"].shape


def check(name: str, program: Program, cause: str, path: Path, pastes: int = 1) -> None:
    advice = recorded(name, path, program.python, "-c", program.source(), path)
    [written], before = advice["written"], stored(path)
    require(cause in [it["cause"] for it in written["causes"]], f"{name}: no {cause} in {written['causes']}")
    require(advice["fixes"], f"{name}: no fix")
    for nth, fix in enumerate(advice["fixes"][:pastes]):
        after = chunk_writes(path, program.python, "-c", with_fix(program, fix).source(), path)
        require(all(map(np.array_equal, before, stored(path))), f"{name}: {fix['fix']} changed the values")
        require(
            after == fix["rawWrites"], f"{name}: {fix['fix']} promised {fix['rawWrites']}, and gave {after}"
        )
        require(nth > 0 or after <= 2 * written["fewestWrites"], f"{name}: the first fix leaves {after}")
        print(f"writers: {name}: {fix['fix']} leaves {after}, where {written['fewestWrites']} was the fewest")


def check_run(path: Path) -> None:
    program: list[Word] = [sys.executable, "-c", FRAMES.source(), path]
    settings = path.with_suffix(".toml")
    output(H5GAUGE, "advise", "--trace", path.with_suffix(".trace"), "--save", settings)
    after = chunk_writes(path, H5GAUGE, "run", "--settings", settings, "--", *program)
    fewest = report("writes", "--trace", path.with_suffix(".trace"))["datasets"][0]["fewestWrites"]
    require(after == fewest, f"under `run`, a dataset that the program creates got {after} writes")
    print(f"writers: frames: {after} chunk writes under `run`")


LOGGER = """import h5py, numpy as np, sys
f = h5py.File(sys.argv[1], "w")
data = f.create_dataset("data", (0, 4), "f4", maxshape=(None, 4), chunks=(100, 4), compression="gzip")
time = f.create_dataset("time", (0,), "f8", maxshape=(None,), chunks=(100,), compression="gzip")
"""
LOOP = """for i in range(450):
    data.resize(i + 1, 0), time.resize(i + 1, 0)
    data[i], time[i] = np.arange(4) + i, i / 2
    f.flush()
"""
MENDED_LOOP = """
for i in range(450):
    batch_data.put(i, np.arange(4) + i), batch_time.put(i, i / 2)
batch_data.store(), batch_time.store()
"""


def check_logger_of_two_datasets(path: Path) -> None:
    trace = path.with_suffix(".trace")
    output(H5GAUGE, "record", "--output", trace, "--", sys.executable, "-c", LOGGER + LOOP, path)
    code = next(it["code"] for it in report("advise", "--trace", trace)["fixes"] if it["fix"] == "batch")
    output(sys.executable, "-c", LOGGER + code + MENDED_LOOP, path)
    steps = np.arange(450)
    with h5py.File(path) as file:
        require(np.array_equal(file["time"], steps / 2), "the batched times differ")
        require(np.array_equal(file["data"], steps[:, None] + np.arange(4)), "the batched rows differ")
    print("writers: one fix batches both of a logger's datasets")


def check_batches(path: Path) -> None:
    """The code for a batch serves several datasets and several rows, and a misuse cannot pass."""

    def code(*pattern: str) -> str:
        array = ["--shape", "210x4", "--chunks", "100x4", "--dtype", "f4", "--filter", "gzip"]
        fixes = report("advise", "--write", *array, *pattern, "--append", 0, "--flush-every", 1)["fixes"]
        return str(next(fix["code"] for fix in fixes if fix["fix"] == "batch"))

    values = np.arange(840, dtype="f4").reshape(210, 4)
    with h5py.File(path, "w") as file:
        names: dict[str, Any] = {"f": file, "np": np}
        for name, pattern in (
            ("a", ["--pattern", "rows"]),
            ("b", ["--select", "i:i+7", "--for", "i=0:210:7"]),
        ):
            file.create_dataset(name, (0, 4), "f4", maxshape=(None, 4), chunks=(100, 4))
            exec(code(*pattern).replace("DATASET", name), names)
        single, several = names["batch_a"], names["batch_b"]
        for step in range(210):
            single.put(step, values[step])
            if step % 7 == 0:
                several.put_range(step, step + 7, -values[step : step + 7])
        for index, row in ((-1, values[0]), (209, values[0]), (210, 1.5)):
            with contextlib.suppress(IndexError, ValueError):
                single.put(index, row)
                sys.exit(f"FAILED: a batch took {row} at {index}")
        single.store()
        several.store()
        require(np.array_equal(file["a"], values) and np.array_equal(file["b"], -values), "batches differ")
    print("writers: batches keep their values, and refuse a misuse")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch).resolve() / "stream.h5"
        check("frames", FRAMES, "capacity", path, pastes=3)
        check_run(path)
        check_batches(path)
        check_logger_of_two_datasets(path)
        check("a SWMR logger", SWMR_LOGGER, "flush", path, pastes=3)
        check("a SWMR logger on 1.14", replace(SWMR_LOGGER, python=os.environ["OLDER_PYTHON"]), "flush", path)
        check("netCDF4 along time", ALONG_TIME, "flush", path)
        check("netCDF4 with no sync", replace(ALONG_TIME, flush=""), "collision", path, pastes=3)
        looking_up = replace(
            SWMR_LOGGER,
            creation=SWMR_LOGGER.creation.replace("f.swmr_mode = True", "del dset"),
            write=SWMR_LOGGER.write.replace("dset", "f['data']"),
            flush="",
        )
        check("a logger that looks its dataset up", looking_up, "reopen", path, pastes=2)
        if script := beside_corpus("cases/reports/h5py-66.py"):
            recorded("h5py's issue 66", path, sys.executable, script, "job")


if __name__ == "__main__":
    main()
