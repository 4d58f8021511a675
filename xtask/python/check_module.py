"""Holds the installed Python module against the command and h5py. `check_wheel.py` runs this."""

import io
import json
import os
import pickle
import re
import signal
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5gauge
import h5py
import nbformat
import numpy as np
import psutil
from nbclient import NotebookClient

from common import output, require, write_array
from range_server import RangeServer

COMMAND = Path(sys.executable).with_name("h5gauge")
MANUAL = Path(__file__).resolve().parents[2] / "docs/python.md"


def refusal(words: str, call: Callable[..., Any], *arguments: Any, **flags: Any) -> h5gauge.Error:
    try:
        call(*arguments, **flags)
    except h5gauge.Error as error:
        travelled: h5gauge.Error = pickle.loads(pickle.dumps(error))
        require(words in str(travelled), f"`{words}` is not in: {travelled}")
        require(travelled.result == error.result, "an error loses its result when it is pickled")
        return travelled
    sys.exit(f"FAILED: nothing was raised, in place of: {words}")


def check_each_form_is_the_commands(url: str) -> None:
    rows, layout = "--select i,:,2 --for i=0:8", "--shape 200x8 --chunks 100x8 --dtype f4 --pattern rows"
    array: dict[str, Any] = {"shape": (200, 8), "chunks": [100, 8], "dtype": np.float32, "pattern": "rows"}
    loop: Any = (np.s_["i", :, 2], {"i": np.arange(8)})
    for line, result in {
        "check scan.h5 --deep": h5gauge.check(Path("scan.h5"), deep=True, strict=False, profile=None),
        "check archive": h5gauge.check("archive"),
        "check archive --all": h5gauge.check("archive", all=True),
        "storage scan.h5 --dataset /data --chunks": h5gauge.storage(b"scan.h5", "/data", chunks=True),
        "attrs scan.h5 copy.h5 --reader h5py": h5gauge.attrs(["scan.h5", "copy.h5"], reader=["h5py"]),
        f"reads scan.h5 /data {rows}".replace("0:8", "0,1,2,3,4,5,6,7"): h5gauge.reads(
            "scan.h5", "/data", *loop
        ),
        f"writes {layout} --flush-every 1": h5gauge.writes(**array, flush_every=1),
        "advise scan.h5": h5gauge.advise("scan.h5"),
        "advise scan.h5 /data --pattern rows --nbytes 0": h5gauge.advise(
            "scan.h5", "/data", pattern="rows", nbytes=0
        ),
        "remote archive --client s3fs": h5gauge.remote("archive", client="s3fs"),
        "remote scan.h5 /data --select :,5 --latency 9ms": h5gauge.remote(
            "scan.h5", "/data", np.s_[:, 5], latency="9ms"
        ),
        "check scan.h5 --profile cloud": h5gauge.check("scan.h5", profile="cloud"),
        "repack scan.h5 b.h5 --profile cloud --dry-run": h5gauge.repack(
            "scan.h5", "b.h5", profile="cloud", dry_run=True
        ),
        f"storage {url}": h5gauge.storage(url),
        f"remote {url}": h5gauge.remote(url),
        "repack scan.h5 b.h5 --chunks /data=1x2x3 --dry-run": h5gauge.repack(
            "scan.h5", "b.h5", chunks={"/data": (1, 2, 3)}, dry_run=True
        ),
    }.items():
        result = pickle.loads(pickle.dumps(result))
        text, lines, page = (
            output(COMMAND, *line.split(), "--format", it) for it in ["text", "json", "html"]
        )
        reports = [json.loads(report) for report in lines.splitlines()]
        require(result.get("files", [result]) == reports, f"{line}: the JSON differs")
        require(f"{result}\n" == text and result.html == page, f"{line}: the text or the page differs")


def check_selections() -> None:
    mask = np.arange(30) % 7 < 2
    with h5py.File("scan.h5") as file:
        data = file["data"]
        for index in [
            *[0, np.int64(-1), ..., (), np.s_[2:], np.s_[..., ::3], np.s_[np.uint8(1) : -2, 4], [1, 5, 6]],
            *[np.s_[:, np.array([0, 3, 29]), 2], np.s_[:, mask], np.s_[1, :, []], np.s_[:, range(3, 9, 2)]],
        ]:
            selected = h5gauge.reads(data, index)["selectedBytes"]
            require(selected == data[index].nbytes, f"{index} selects {selected} bytes")
        refusal("one axis", h5gauge.reads, data, data[...] > 5)
        refusal("outside", h5gauge.reads, data, 8)
    # As an argument, this list would be over the system's limit.
    many = np.flatnonzero(np.random.default_rng(1).random(100_000) < 0.3)
    result = h5gauge.reads(shape=100_000, chunks=1000, dtype=np.dtype("<u2"), select=many)
    require(result["selectedBytes"] == 2 * len(many), "a long list is cut short")


def check_h5py_objects() -> None:
    with h5py.File("scan.h5", rdcc_nbytes=1000) as file:
        small = h5gauge.reads(file["data"], "i", {"i": range(8)})
        require(small == h5gauge.reads(file["/"], "data", "i", "i=0:8:1"), "a Group and its Dataset differ")
        require(small["rawReads"] == 8, "the object's own cache is not used")
        require(h5gauge.reads(file, "data", "i", "i=0:8", reader="hdf5-2.0")["rawReads"] == 2, "nor another")
        os.chdir("archive")
        refusal("working folder", h5gauge.check, file)
        os.chdir("..")
    refusal("closed", h5gauge.reads, file, "data", 0)

    for libver in ["earliest", "latest"]:
        with h5py.File("live.h5", "w", libver=libver) as file, warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always")
            data = file.create_dataset("group/data", data=np.arange(100.0), chunks=(10,))
            require(h5gauge.storage(data)["datasets"][0]["chunkCount"] == 10, "it was not flushed")
            require("open for writing" in str(said[0].message), "the command's warning is lost")
            require(said[0].filename == __file__, "a warning does not point at the caller")
            require(h5gauge.reads(data, np.s_[5:25])["rawReads"] == 3, "a live file is not measured")
            findings = [it["finding"] for it in h5gauge.check(file)["findings"]]
            require("open-for-write" in findings, f"a live file has only {findings}")
            refusal("open for writing", h5gauge.repack, file, "b.h5")

    with h5py.File("links.h5", "w") as file:
        file["elsewhere"] = h5py.ExternalLink("live.h5", "/group")
    with h5py.File("links.h5") as file:
        linked = h5gauge.storage(file["elsewhere/data"])
        require(linked["datasets"][0]["path"] == "/group/data", "an external link is not followed")
    with h5py.File("scan.h5", driver="core") as file:
        require(h5gauge.check(file) == h5gauge.check("scan.h5"), "a file that was loaded whole differs")
    with h5py.File("scan.h5", "r+", driver="core", backing_store=False) as file:
        refusal("memory", h5gauge.check, file)
    with h5py.File(io.BytesIO(), "w") as file:
        refusal("Python object", h5gauge.check, file)
    refusal("type BytesIO", h5gauge.check, io.BytesIO(b"scan.h5"))


def check_paths_and_errors() -> None:
    # macOS refuses a name that is not UTF-8.
    for name in [b"-", b"--deep", b"a b\n'c'.h5", *[b"caf\xe9.h5"] * (sys.platform == "linux")]:
        require(h5gauge.repack("scan.h5", name)["verified"], f"{name!r} is not written")
        require(h5gauge.check(os.fsdecode(name)).passed, f"{name!r} is not read")
    refusal("absent.h5", h5gauge.check, "absent.h5")
    refusal("exists", h5gauge.repack, "scan.h5", "copy.h5")
    refusal("--deep", h5gauge.check, "scan.h5", depe=True)
    refusal("NUL", h5gauge.check, "scan.h5\0--deep")
    Path("cut.h5").write_bytes(Path("scan.h5").read_bytes()[:3000])
    refusal("truncated", h5gauge.check, "cut.h5")
    rest = refusal("cut.h5", h5gauge.storage, ["cut.h5", "scan.h5"]).result
    require(rest and len(rest["files"]) == 1, "one bad file costs the reports on the others")
    require(not h5gauge.check(["cut.h5"]).passed, "in a list, a bad file should be a finding")
    require(not h5gauge.check("scan.h5", strict=True).passed, "a warning passes with strict")


def check_signature_stays_secret(url: str) -> None:
    class Opened(io.BytesIO):
        def __repr__(self) -> str:
            return signed

    signed, shown = f"{url}?signature=s3cret", list[Any]()
    calls: list[Any] = [h5gauge.check, h5gauge.storage, h5gauge.attrs, h5gauge.advise, h5gauge.remote]
    with warnings.catch_warnings(record=True) as said, h5py.File(Opened(), "w") as opened:
        warnings.simplefilter("always")
        shown += [call(signed) for call in calls]
        shown += [
            h5gauge.check([signed, Path(signed)]),
            h5gauge.advise(signed, "/data", pattern="rows", nbytes=0),
            refusal("scan.h5?…", h5gauge.reads, signed, "/data", 0),
            refusal("scan.h5?…", h5gauge.repack, "scan.h5", signed),
            refusal("scan.h5?…", h5gauge.check, "scan.h5", profile=signed),
            refusal("scan.h5?…", h5gauge.check, "scan.h5", settings=signed),
            refusal("notes.txt?…", h5gauge.storage, signed.replace("scan.h5", "notes.txt")),
            refusal("surrogate", h5gauge.check, signed + "\ud800"),
            refusal("Python object", h5gauge.check, opened),
        ]
    for each in [*shown, *(it.message for it in said)]:
        require("s3cret" not in f"{each!r} {each} {pickle.dumps(each)!r}", f"a signature is kept in {each!r}")


def check_interruption() -> None:
    """As a notebook's button does, this interrupts Python alone."""
    slow = "shape=(10**6, 10**4), chunks=(9, 9), dtype='f4', select='i%9,j', max_work=10**15"
    job = f"import h5gauge; h5gauge.reads({slow}, loops=['i=0:1000000', 'j=0:10000'])"
    python = subprocess.Popen([sys.executable, "-c", job], stderr=subprocess.PIPE)
    while len(started := psutil.Process(python.pid).children(recursive=True)) < 2:
        require(python.poll() is None, "the slow call ended by itself")
        time.sleep(0.05)
    python.send_signal(signal.SIGINT)
    require(b"KeyboardInterrupt" in python.communicate()[1], "the call was not interrupted")
    left = [it for it in psutil.wait_procs(started, timeout=5)[1] if it.status() != psutil.STATUS_ZOMBIE]
    for process in left:
        process.kill()
    require(not left, f"still running: {left}")


def check_manual_as_a_notebook() -> None:
    """Runs each example as a cell. One of them checks the archive on a local Dask cluster."""
    cells = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), flags=re.DOTALL)
    cells.append(
        "assert reports == h5gauge.check('archive')['files'] and len(reports) == 6\n"
        "assert [str(it) for it in results] == [str(h5gauge.check(batch)) for batch in batches]"
    )
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell.strip()) for cell in cells])
    NotebookClient(notebook, timeout=300).execute()
    nbformat.write(notebook, "manual.ipynb")
    shown = notebook.cells[0].outputs[0].data
    require(shown["text/plain"] == str(h5gauge.check("scan.h5")), f"as text, the notebook shows {shown}")
    is_framed = re.fullmatch(r"<iframe [^<>]*enum-type[^<>]*></iframe>", shown["text/html"])
    require(is_framed, "the notebook shows no report, or shows markup outside its frame")


def main() -> None:
    Path("archive").mkdir()
    for path in map(Path, ["scan.h5", *(f"archive/{nth}.h5" for nth in range(6))]):
        with h5py.File(write_array(path, (8, 30, 9), (4, 30, 9), compression="gzip"), "r+") as file:
            file.attrs["calibrated"] = True
    Path("notes.txt").write_text("This is not HDF5.")
    url = RangeServer(Path.cwd()).url(Path("scan.h5"))
    check_each_form_is_the_commands(url)
    check_signature_stays_secret(url)
    check_selections()
    check_h5py_objects()
    check_paths_and_errors()
    check_interruption()
    check_manual_as_a_notebook()
    print("The module agrees with the command and with h5py, in a notebook and on a Dask cluster.")


if __name__ == "__main__":
    main()
