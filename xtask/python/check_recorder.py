"""Records real programs, and holds the reads predicted from each trace against strace's count."""

import os
import sys
import tempfile
from pathlib import Path

from common import H5GAUGE, Word, output, report, require, run, tool, under_strace, write_array

START = "import sys\npath = sys.argv[1]\n"
H5PY = START + "import h5py\nfile = h5py.File(path, rdcc_nbytes=20000, rdcc_nslots=7)\ndata = file['data']\n"
ROWS = "print(sum(float(data[i].sum()) for i in range(0, 120, 3)))\n"

SCRIPTS = {
    "rows": H5PY + ROWS,
    "points, lists and strides": H5PY
    + "import numpy as np\nmask = np.eye(120, 160, dtype=bool)\n"
    + "for i in range(9): print(data[mask].sum(), data[[i, 50, 99], 5:70].sum(), data[i::7, ::9].sum())\n"
    + "print(data[h5py.MultiBlockSlice(1, 30, 4, 11), 3].sum(), data[()].sum(), data[5:5].sum())\n",
    "reopening": H5PY + "del data\nfor i in range(40): print(file['data'][i, :30].sum())\n",
    "a forking pool": H5PY
    + "import multiprocessing\ndata[0, :90]\ndef row(i): return float(data[i % 50, :90].sum())\n"
    + "with multiprocessing.get_context('fork').Pool(3) as pool: print(sum(pool.map(row, range(200), 5)))\n",
    "threads": H5PY
    + "from concurrent.futures import ThreadPoolExecutor\n"
    + "print(sum(ThreadPoolExecutor(4).map(lambda i: float(data[i * 37 % 120, i % 160]), range(2000))))\n",
}
NETCDF4 = (
    "import netCDF4\ndata = netCDF4.Dataset(path)['data']\ndata.set_var_chunk_cache(20000, 7, 0.75)\n" + ROWS
)
XARRAY = "import xarray\ndata = xarray.open_dataset(path, engine='netcdf4', cache=False)['data']\n" + ROWS


def check_count(name: str, path: Path, *program: Word) -> None:
    trace = path.with_suffix(".trace")
    requests, printed = under_strace(path, H5GAUGE, "record", "--output", trace, "--", *program)
    require(printed == output(*program), f"{name}: recording changed the output")
    found = report("reads", "--trace", trace)
    predicted, recorded = [dataset["rawReads"] for dataset in found["datasets"]], found["program"]["rawReads"]
    require(
        None not in predicted and sum(predicted) == recorded == len(requests) > 0,
        f"{name}: predicted {predicted}, recorded {recorded}, counted {len(requests)}",
    )
    print(f"recorder: {name}: {len(requests)} raw reads, predicted, recorded and counted")


def check_cure(name: str, path: Path, script: str, fewest: int) -> None:
    trace, settings = path.with_suffix(".trace"), path.with_suffix(".toml")
    program: list[Word] = [sys.executable, "-c", f"{START}import h5py\n{script}", path]
    before, printed = under_strace(path, H5GAUGE, "record", "--output", trace, "--", *program)
    output(H5GAUGE, "advise", "--trace", trace, "--save", settings)
    after, again = under_strace(path, H5GAUGE, "run", "--settings", settings, "--", *program)
    require(
        len(before) > len(after) == fewest and again == printed, f"{name}: {len(before)} became {len(after)}"
    )
    print(f"recorder: {name}: {len(before)} raw reads become {len(after)}, with the same output")


def check_mishaps(path: Path) -> None:
    trace = path.with_suffix(".trace")
    record: list[Word] = [H5GAUGE, "record", "--output", trace, "--", sys.executable, "-c"]
    killed = run(*record, H5PY + ROWS + "import os\nos.kill(os.getpid(), 9)", path)
    selections = report("reads", "--trace", trace)["datasets"][0]["selections"]
    require((killed.returncode, selections) == (-9, 40), f"after kill -9: {killed}, {selections} selections")

    # A limit on file size stands in for a full disk, and would be fatal if the recorder ran into it.
    limit = "import resource, signal\nsignal.signal(signal.SIGXFSZ, signal.SIG_DFL)\n"
    limit += "resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))\n"
    full = run(*record, H5PY + limit + "for i in range(5000): data[0, 0]\nprint('done')", path)
    require((full.returncode, full.stdout) == (0, "done\n") and "could not write" in full.stderr, f"{full}")

    wrote = run(*record, START + "import h5py\ndata = h5py.File(path, 'r+')['data']\ndata[0] = data[1]", path)
    require("1 read and 1 write" in wrote.stderr, f"{wrote}")
    os.utime(path, (0, 0))
    require("has changed" in run(H5GAUGE, "reads", "--trace", trace).stderr, "a changed file goes unnoticed")
    print("recorder: survives kill -9 and a full file, and notices writes and changed files")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        path = write_array(folder / "gzip.h5", (120, 160), (25, 30), compression=4)
        for name, script in SCRIPTS.items():
            check_count(f"h5py 3.16, {name}", path, sys.executable, "-c", script, path)
        check_count("h5py 3.15", path, os.environ["OLDER_PYTHON"], "-c", H5PY + ROWS, path)
        check_count("netCDF4", path, sys.executable, "-c", START + NETCDF4, path)
        check_count("xarray", path, sys.executable, "-c", START + XARRAY, path)
        check_count("two copies of HDF5", path, sys.executable, "-c", H5PY + ROWS + NETCDF4, path)
        check_count(
            "h5dump", path, tool("HDF5_TOOLS", "h5dump"), "-d", "data", "-s", "3,3", "-c", "100,2", path
        )
        for name, chunks in [("contiguous", None), ("oversize unfiltered chunks", (100, 100))]:
            plain = write_array(folder / "plain.h5", (120, 1600), chunks)
            check_count(f"h5py 3.16, {name}", plain, sys.executable, "-c", H5PY + ROWS + "data[:, 7]", plain)
        check_mishaps(path)

        scanlines = "data = h5py.File(path, rdcc_nbytes=41943, rdcc_nslots=1009)['data']\n"
        scanlines += "print(sum(float(data[i].sum()) for i in range(179, -1, -1)))"
        check_cure(
            "scanlines", write_array(folder / "scan.h5", (180, 360), (90, 180), compression=4), scanlines, 4
        )
        strips = (
            "data = h5py.File(path)['data']\nprint(sum(float(data[:, y, 0:64].sum()) for y in range(64)))"
        )
        check_cure(
            "8191 slots",
            write_array(folder / "grid.h5", (8, 721, 1440), (1, 16, 16), compression=1),
            strips,
            128,
        )


if __name__ == "__main__":
    main()
