"""Finds the command, and runs it once for a report in all its forms."""

from __future__ import annotations

import functools
import json
import os
import re
import subprocess
import sys
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ._result import Error, Result
from ._words import flag

_BAD_INPUT = 2
# The other surrogates stand for bytes that are not UTF-8.
_UNSENDABLE = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")


@functools.cache
def find_binary() -> Path:
    """The command that was installed with this module, whatever the PATH holds."""
    from importlib import metadata  # It is slow to import.

    site = Path(__file__).parent.parent
    # `pip install --target` puts it here, and records another place.
    places = [site / "bin" / "h5gauge"]
    for installed in metadata.distributions(name="h5gauge", path=[str(site)]):
        places += [site / file for file in installed.files or [] if file.name == "h5gauge"]
    for place in places:
        if place.is_file():
            return place
    raise Error(f"the command that belongs to the module in {site} is missing. Install the wheel again")


def run(command: str, operands: Sequence[str], flags: Mapping[str, Any], several: bool = False) -> Result:
    """With `several`, the reports are listed under `files`."""
    words = [command, "--format=bundle", *(word for item in flags.items() for word in flag(*item))]
    # By itself, a dash would mean standard input.
    words += ["--", *("./-" if operand == "-" else operand for operand in operands)]
    if any(_UNSENDABLE.search(word) for word in words):
        raise Error("a path or a value holds a NUL or half a surrogate pair. Remove it")
    # On Ctrl-C this kills the command, whose workers then end themselves.
    done = subprocess.run(
        [find_binary(), "--words-on-stdin"],
        input=b"".join(os.fsencode(word) + b"\0" for word in words),
        capture_output=True,
        env={**os.environ, "NO_COLOR": "1", "GITHUB_ACTIONS": ""},
        check=False,
    )
    errors = _pass_on(done.stderr.decode(errors="replace"))
    if not 0 <= done.returncode <= _BAD_INPUT:
        raise Error("\n".join([f"the command ended with status {done.returncode}", *errors]))
    result = _result(done, several)
    if errors or result is None:
        raise Error("\n".join(errors) or "the command gave no report", result)
    # Among several files, one that cannot be read is a finding. Alone, it is bad input.
    if done.returncode == _BAD_INPUT and not several:
        raise Error(str(result), result)
    return result


def _pass_on(messages: str) -> list[str]:
    """Gives the errors. Warnings become Python's, and the rest goes to standard error."""
    errors = []
    for message in re.split(r"^(?=error: |warning: |h5gauge: )", messages, flags=re.MULTILINE):
        label, _, words = message.rstrip().partition(": ")
        if label == "error":
            errors.append(re.split(r"\n\n(?:Usage: |For more information)", words)[0])
        elif label == "warning":
            warnings.warn(words, stacklevel=4)
        else:
            sys.stderr.write(message)
    return errors


def _result(done: subprocess.CompletedProcess[bytes], several: bool) -> Result | None:
    lines = done.stdout.splitlines()
    if len(lines) < 2 or b'"text":' not in lines[-1][:32]:
        return None
    *reports, forms = map(json.loads, lines)
    report = {"schemaVersion": 1, "files": reports} if several else reports[0]
    return Result(report, forms["text"], forms["html"], passed=done.returncode == 0)
