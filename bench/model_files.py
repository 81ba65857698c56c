"""Reads the metadata of a Falconet model file."""

import json
from pathlib import Path
from typing import Any

from safetensors import safe_open


def read_metadata(model_file: Path) -> dict[str, str]:
    with safe_open(model_file, "np") as file:
        return file.metadata()


def read_settings(model_file: Path) -> dict[str, Any]:
    return json.loads(read_metadata(model_file)["settings"])


def read_categories(model_file: Path) -> list[dict[str, Any]]:
    return json.loads(read_metadata(model_file)["categories"])
