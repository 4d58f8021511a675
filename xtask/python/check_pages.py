"""Checks what the pages of the workspace in this folder claim: their numbers, columns and addresses."""

import csv
import json
import re
import sys
import tomllib
from collections.abc import Iterator
from html import unescape
from pathlib import Path
from typing import Any

SITE = Path("site/public")


def texts(pattern: str, html: str) -> list[str]:
    return [unescape(re.sub("<[^>]*>", "", inner)) for inner in re.findall(pattern, html, re.DOTALL)]


def missing_numbers(page: str, trace: str) -> Iterator[str]:
    rows = dict(re.findall(r'<section [^>]*id="(row-\d+)">.*?<dl class="cells">(.*?)</dl>', trace, re.DOTALL))
    links = re.findall(r'<a class="value" href="trace.html#([^"]*)">(.*?)</a>', page, re.DOTALL)
    if len(links) != page.count('class="value"'):
        yield "a number is not a link to its trace"
    for row, number in links:
        cells = texts("<dd>(.*?)</dd>", rows.get(row, ""))
        # A cell may give two forms, as in "4,096 (4 KiB)" or "512 B".
        forms = [form for it in cells for form in (it, it.removesuffix(" B"), *it.rstrip(")").split(" ("))]
        if unescape(number) not in forms:
            yield f"{unescape(number)} links to {row}, which does not show it"


def missing_columns(page: str, trace: str, dataset: Any) -> Iterator[str]:
    with (SITE / dataset["downloadPath"].lstrip("/")).open(newline="") as file:
        downloadable = set(next(csv.reader(file)))
    extra = dataset.get("extraRows", [])
    if len(extra) == dataset["rowCount"]:
        downloadable |= set.intersection(*map(set, extra))
    heads = "".join(re.findall(r'<table class="[^"]*pinned[^"]*">\s*<thead>(.*?)</thead>', page, re.DOTALL))
    cells = "".join(re.findall(r'<dl class="cells">(.*?)</dl>', trace, re.DOTALL))
    if not heads or not cells:
        yield "it has no table of results, or its trace has no rows"
    for column in {*texts("<th [^>]*>(.*?)</th>", heads), *texts("<dt>(.*?)</dt>", cells)} - downloadable:
        yield f"the column {column} is in no download"


def wrong_addresses(page: str, dataset: Any, settings: Any) -> Iterator[str]:
    if "repository" in settings and settings["repository"] not in texts('href="([^"]*)"', page):
        yield "it does not link to the repository"
    if "base_url" not in settings:
        return
    base = settings["base_url"].rstrip("/")
    address = f"{base}/analyses/{dataset['slug']}/"
    described = json.loads(re.findall(r'ld\+json">(.*?)</script>', page)[0])
    for what, stated in {
        "its canonical link": texts('rel="canonical" href="([^"]*)"', page),
        "the sitemap": texts("<loc>(.*?)</loc>", (SITE / "sitemap.xml").read_text()),
        "its JSON-LD": [described["url"]],
        "its BibTeX": texts(r"url = \{(.*?)\}", page),
    }.items():
        if address not in stated:
            yield f"{what} lacks {address}"
    for download in described["distribution"]:
        if not (SITE / download["contentUrl"].removeprefix(f"{base}/")).is_file():
            yield f"{download['contentUrl']} is not on the site"


def main() -> None:
    settings, problems = tomllib.loads(Path("site/site.toml").read_text()), []
    folders = sorted((SITE / "analyses").iterdir())
    for folder in folders:
        page, trace = ((folder / name).read_text() for name in ["index.html", "trace.html"])
        dataset = json.loads((SITE / f"data/datasets/{folder.name}.json").read_text())
        found = [
            *missing_numbers(page, trace),
            *missing_columns(page, trace, dataset),
            *wrong_addresses(page, dataset, settings),
        ]
        problems += [f"{folder}: {problem}" for problem in found]
    if problems:
        sys.exit("\n".join(problems))
    print(f"pages: the numbers, columns and addresses of {len(folders)} studies hold")


if __name__ == "__main__":
    main()
