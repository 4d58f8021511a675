"""Validates the published JSON and the study files against the published schemas."""

import json
import tomllib
from pathlib import Path
from typing import Any

import jsonschema


def validate(document: Any, schema: str) -> None:
    # Through JSON, so that TOML's dates become strings, as they do in an editor.
    document = json.loads(json.dumps(document, default=str))
    jsonschema.validate(document, json.loads(Path(f"site/public/schemas/{schema}.schema.json").read_text()))


def main() -> None:
    validate(tomllib.loads(Path("site/site.toml").read_text()), "site")
    folders = sorted(study.parent for study in Path("research").glob("*/study.toml"))
    for folder in folders:
        study = tomllib.loads((folder / "study.toml").read_text())
        validate(study, f"study-{study['kind']}")
        validate(tomllib.loads((folder / "about.toml").read_text()), "about")
        validate(json.loads(Path(f"data/datasets/{folder.name}.json").read_text()), "dataset")
    print(f"schemas: the files of {len(folders)} studies are valid")


if __name__ == "__main__":
    main()
