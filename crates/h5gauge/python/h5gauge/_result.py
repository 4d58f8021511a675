"""What a call returns, and what it raises. Both hold plain data, so both can be pickled."""

from __future__ import annotations

from html import escape
from typing import Any

# A frame keeps the page's styles from the notebook's. It follows the height of what it holds.
_FIT = (
    "const page = this.contentDocument.documentElement;"
    "new ResizeObserver(() => this.style.height = page.offsetHeight + 1 + 'px').observe(page)"
)


class Result(dict[str, Any]):
    """A report's JSON. It prints as the text report, and a notebook shows it as the HTML one."""

    text: str
    html: str
    """A whole page, which needs no other file."""
    passed: bool
    """False if the command's exit status says that a check failed."""

    def __init__(self, report: dict[str, Any], text: str, html: str, passed: bool) -> None:
        super().__init__(report)
        self.text, self.html, self.passed = text, html, passed

    def __repr__(self) -> str:
        return self.text.rstrip("\n")

    def _repr_html_(self) -> str:
        return (
            f'<iframe title="h5gauge report" style="width: 100%; height: 32rem; border: 0" '
            f'onload="{escape(_FIT)}" srcdoc="{escape(self.html)}"></iframe>'
        )


class Error(Exception):
    """Bad usage or input. `result` holds what was reported all the same, if anything was."""

    def __init__(self, message: str, result: Result | None = None) -> None:
        super().__init__(message)
        self.result = result
