"""Installs a wheel in a new environment outside the checkout, and uses it with no cargo on the PATH."""

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

import yaml

from common import output, require, run, write_array

REPOSITORY = Path(__file__).resolve().parents[2]
WORKFLOW = "studies/.github/workflows/verify.yml"


def check_contents(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as packed:
        by_name = {Path(name).name: packed.read(name) for name in packed.namelist()}
    for licence in ["LICENSE-MIT", "LICENSE-APACHE"]:
        require(by_name.get(licence) == (REPOSITORY / licence).read_bytes(), f"the wheel lacks {licence}")
    require({"NOTICES-THIRD-PARTY.txt", "py.typed"} <= by_name.keys(), f"the wheel has only {list(by_name)}")
    require(b"Requires-Dist" not in by_name["METADATA"], "the wheel depends on another package")
    if sys.platform == "linux":
        # The preloaded library lies inside the binary, where maturin does not look.
        needed = max(int(minor) for minor in re.findall(rb"GLIBC_2\.(\d+)", by_name["h5gauge"]))
        promised = re.search(r"manylinux_2_(\d+)", wheel.name)
        require(promised and needed <= int(promised[1]), f"{wheel.name} needs glibc 2.{needed}")


def check_command(python: Path) -> None:
    write_array(Path("scan.h5"), (40, 50), (10, 50), compression="gzip")
    output("h5gauge", "init", "studies")
    for stage in ["publish", "verify"]:
        output("h5gauge", stage, "--root", "studies")
    output("h5gauge", "repack", "scan.h5", "copy.h5", "--chunks", "/data=40x5")
    printed = output("h5gauge", "check", "copy.h5")
    require(output(python, "-m", "h5gauge", "check", "copy.h5") == printed, "python -m h5gauge differs")
    require(run(python, "-m", "h5gauge", "check", "absent.h5").returncode == 2, "the exit status is lost")
    require(run(python, "-c", "import h5py").returncode == 1, "this environment should have no h5py")
    require(output(python, "-c", "import h5gauge; print(h5gauge.check('copy.h5'))") == printed, "no report")

    job = "import h5py; data = h5py.File('scan.h5')['data']; [data[i] for i in range(7)]"
    recorded = run("h5gauge", "record", "--output", "job.trace", "--", sys.executable, "-c", job)
    has_recorder = (sys.platform, platform.machine()) == ("linux", "x86_64")
    status, words = (0, "recorded 7 reads") if has_recorder else (2, "x86-64 Linux")
    require(recorded.returncode == status and words in recorded.stderr, f"record said: {recorded.stderr}")


def check_workflow(wheel: Path) -> None:
    """Runs the step that installs a wheel, on a repository in a folder that is laid out as GitHub's is."""
    steps = yaml.safe_load(Path(WORKFLOW).read_text())["jobs"]["verify"]["steps"]
    script = next(step["run"] for step in steps if step.get("id") == "wheel")
    source = Path("source").resolve()
    git = ["git", "-C", str(source), "-c", "user.name=test", "-c", "user.email=test@example.org"]
    (release := source / "releases/download/v1").mkdir(parents=True)
    shutil.copy(wheel, release)
    (release / "SHA256SUMS").write_text(f"{hashlib.sha256(wheel.read_bytes()).hexdigest()}  {wheel.name}\n")
    output(*git, "init")
    for tag in ["v0", "v1", None]:
        output(*git, "commit", "--allow-empty", "--message", "A change")
        if tag:
            output(*git, "tag", "--message", "A release", tag)
    released, later = output(*git, "rev-parse", "HEAD~", "HEAD").split()

    for revision, has_wheel in [("v1", True), (released[:9], True), ("v0", False), (later, False)]:
        (folder := Path(f"runner-{revision}").resolve()).mkdir()
        variables = {
            "H5GAUGE_GIT": source.as_uri(),
            "H5GAUGE_REV": revision,
            "GITHUB_PATH": "path",
            "GITHUB_OUTPUT": "output",
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        }
        step = ["bash", "-eo", "pipefail", "-c", script]
        done = subprocess.run(step, cwd=folder, env=os.environ | variables, capture_output=True, check=False)
        require(done.returncode == 0, f"with {revision}, the workflow failed: {done.stderr!r}")
        require((folder / "output").exists() == has_wheel, f"with {revision}, the workflow chose wrongly")
        if has_wheel:
            output(Path((folder / "path").read_text().strip(), "h5gauge"), "verify", "--root", "studies")
            output(
                sys.executable, "-c", "import h5gauge; h5gauge.check('../../scan.h5')", cwd=folder / "h5gauge"
            )


def main(wheel: Path) -> None:
    check_contents(wheel)
    environment = Path("environment").resolve()
    python = environment / "bin/python"
    output(sys.executable, "-m", "venv", "--without-pip", environment)
    output(sys.executable, "-m", "pip", "--python", python, "install", "--no-index", wheel)
    folders = [folder for folder in os.get_exec_path() if not shutil.which("cargo", path=folder)]
    os.environ["PATH"] = os.pathsep.join([str(python.parent), *folders])
    check_command(python)
    if sys.platform == "linux":
        check_workflow(wheel)

    # The module must find its command with no PATH, and may now borrow h5py, Dask and Jupyter.
    os.environ.update(PATH="", PYTHONPATH=sysconfig.get_path("purelib"))
    print(output(python, Path(__file__).with_name("check_module.py")), end="")
    print(f"{wheel.name} works in a new environment.")


if __name__ == "__main__":
    wheel = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(wheel)
