"""The sections of speed.py. Each is a module whose run_section(options) prints its tables."""

from dataclasses import dataclass
from pathlib import Path

SECTIONS = ["ops", "inference", "resnet", "reference", "small", "predict", "grouped"]


@dataclass(frozen=True)
class Options:
    """The command-line arguments of speed.py, and a temporary directory."""

    data: Path
    only: list[str]
    rounds: int
    seed: int
    ops: list[str]
    models: Path | None
    weights: Path | None
    steps: int
    compile: bool
    temporary_directory: Path
