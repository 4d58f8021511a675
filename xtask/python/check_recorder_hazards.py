"""Records real programs that do unusual things, and checks that they run as before and are counted right."""

import os
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np

from check_recorder import H5PY, NETCDF4, ROWS, START, check_count
from common import H5GAUGE, Word, output, report, require, run, under_strace, write_array

# The writer is a process of its own, neither recorded nor a reader of raw data: it fills whole chunks.
SWMR_WRITER = """
import sys, h5py
file = h5py.File(sys.argv[1], 'w', libver='latest')
data = file.create_dataset('data', (0, 40), 'f4', maxshape=(None, 40), chunks=(2, 10), compression=4)
file.swmr_mode = True
print(flush=True)
for _ in sys.stdin:
    data.resize(len(data) + 2, 0)
    data[-2:] = len(data)
    data.flush()
    print(flush=True)
"""
SWMR_READER = f"""
import subprocess, h5py
command = [sys.executable, '-c', {SWMR_WRITER!r}, path]
writer = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, env={{}})
writer.stdout.readline()
file = h5py.File(path, swmr=True)
handles = [file['data'] for _ in range(int(sys.argv[2]))]
for row in range(0, 40, 2):
    writer.stdin.write(b'\\n')
    writer.stdout.readline()
    handles[0].refresh()
    print(handles[0][row].sum(), handles[0][row + 1].sum())
writer.communicate()
"""


def python(script: str, *arguments: Word) -> list[Word]:
    return [sys.executable, "-c", script, *arguments]


def check_second_library(path: Path) -> None:
    other = Path(os.environ["HDF5_TOOLS"], "lib", "libhdf5.so")
    load = f"import ctypes, h5py\nctypes.CDLL({str(other)!r}, ctypes.RTLD_GLOBAL)\n"
    check_count("a second HDF5, loaded globally", path, *python(load + H5PY + ROWS, path))


def check_changing_folder(path: Path) -> None:
    decoy = path.parent / "decoy"
    decoy.mkdir()
    write_array(decoy / path.name, (120, 160), (5, 5))
    enter = "import os\nos.chdir(os.path.dirname(path))\npath = os.path.basename(path)\n"
    script = START + enter + "import h5py\nfile = h5py.File(path)\nos.chdir('decoy')\ndata = file['data']\n"
    check_count("a change of folder", path, *python(script + ROWS, path))
    named = report("reads", "--trace", path.with_suffix(".trace"))["datasets"][0]["file"]
    require(named == str(path), f"the reads of {path} are charged to {named}")


def check_swmr(path: Path) -> None:
    for interpreter in [sys.executable, os.environ["OLDER_PYTHON"]]:
        for handles in [1, 2]:
            name = f"a SWMR reader with {handles} of its dataset's handles"
            check_count(name, path, interpreter, "-c", START + SWMR_READER, path, handles)


def check_growth_under_another_name(path: Path) -> None:
    script = START + "import h5py\nfile = h5py.File(path, 'w')\n"
    script += "file['link'] = first = file.create_dataset('data', (2,), 'f4', maxshape=(None,))\n"
    script += "second = file['link']\nfirst.resize(9, 0)\nsecond[5:9]"
    output(H5GAUGE, "record", "--output", path.with_suffix(".trace"), "--", *python(script, path))
    (found,) = report("reads", "--trace", path.with_suffix(".trace"))["datasets"]
    require((found["selections"], found["rawReads"]) == (1, None), f"growth under another name: {found}")
    print("recorder: follows a dataset that grows under another name")


def check_recording_under_settings(path: Path) -> None:
    trace, settings = path.with_suffix(".trace"), path.with_suffix(".toml")
    record: list[Word] = [H5GAUGE, "record", "--output", trace, "--"]
    apply: list[Word] = [H5GAUGE, "run", "--settings", settings, "--"]
    for program in [python(H5PY + ROWS, path), python(START + NETCDF4, path)]:
        output(*record, *program)
        output(H5GAUGE, "advise", "--trace", trace, "--save", settings)
        for layers in [record + apply, apply + record]:
            requests, _ = under_strace(path, *layers, *program)
            (found,) = report("reads", "--trace", trace)["datasets"]
            require(
                len(requests) == found["rawReads"] == found["fewestReads"],
                f"{layers}: counted {len(requests)}, and the report is {found}",
            )
    print("recorder: a trace recorded under `run` shows the cure")


def check_many_settings(path: Path, count: int) -> None:
    with h5py.File(path, "w") as file:
        for nth in range(count):
            file.create_dataset(f"d{nth}", data=np.ones((4, 8), "f4"), chunks=(4, 4), compression=1)
    script = START + "import h5py\nheld = list(h5py.File(path, rdcc_nbytes=64).values())\n"
    program = python(script + "print(sum(data[i].sum() for data in held for i in range(4)))", path)
    trace, settings = path.with_suffix(".trace"), path.with_suffix(".toml")
    output(H5GAUGE, "record", "--output", trace, "--", *program)
    output(H5GAUGE, "advise", "--trace", trace, "--save", settings)
    done = run(H5GAUGE, "run", "--settings", settings, "--", *program)
    applied = done.stderr.count("applied to")
    require(applied == count, f"{applied} of {count} settings applied: {done.stderr[:300]}")
    print(f"recorder: `run` applies the {count} settings that `advise` saved")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        path = write_array(folder / "gzip.h5", (120, 160), (25, 30), compression=4)
        check_second_library(path)
        check_changing_folder(path)
        check_recording_under_settings(path)
        check_swmr(folder / "live.h5")
        check_growth_under_another_name(folder / "grown.h5")
        check_many_settings(folder / "many.h5", 2000)


if __name__ == "__main__":
    main()
