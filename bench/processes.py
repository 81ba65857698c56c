"""Runs a program, and measures its CPU time and peak memory with GNU time."""

import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from timing import get_untuned_environment

BUILD_DIRECTORY = Path(__file__).parent.parent / "build"


@dataclass
class ProcessResult:
    stdout: str
    stderr: str
    cpu_seconds: float
    peak_megabytes: float

    def __str__(self) -> str:
        return f"{self.cpu_seconds:.2f} s of CPU time, {self.peak_megabytes:.0f} MB of peak memory"


def run_process(*command: object, environment: dict[str, str] | None = None) -> ProcessResult:
    """Exits if the command fails. `environment` adds variables to the untuned environment."""
    # The peak memory of a direct child would include the memory of this Python process.
    with tempfile.NamedTemporaryFile("r") as report:
        time_command = ["time", "-f", "%U %S %M", "-o", report.name, *map(str, command)]
        variables = get_untuned_environment() | (environment or {})
        result = subprocess.run(time_command, capture_output=True, text=True, env=variables)
        if result.returncode != 0:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
        user_seconds, system_seconds, kilobytes = map(float, report.read().split())
    return ProcessResult(
        result.stdout, result.stderr, user_seconds + system_seconds, kilobytes / 1024
    )


def run_falconet(*arguments: object) -> ProcessResult:
    return run_process(BUILD_DIRECTORY / "falconet", *arguments)
