"""Runs clang-tidy on each unit of a build, and checks that each of its files compiles alone too.

A unit that has passed before, with the same text and headers, is skipped.

Usage: tidy.py BUILD_DIRECTORY CACHE_DIRECTORY
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

INCLUDE = re.compile(r'#include [<"](?:falconet/)?([\w/]+\.h)[>"]')
MEMBER = re.compile(r'#include "(.+\.cpp)"')


@dataclass
class Unit:
    file: Path
    members: list[Path]  # The sources of a unity file; empty for any other file.
    compiler: list[str]


def find_units(build: Path) -> list[Unit]:
    """Returns units that cover every tracked source, including those outside the build."""
    tracked = subprocess.check_output(["git", "ls-files", "*.cpp"], text=True).splitlines()
    standalone = {Path(name).resolve() for name in tracked}
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file, command = Path(entry["file"]), shlex.split(entry["command"])
        if file.parent.name == "Unity":
            members = [Path(name) for name in MEMBER.findall(file.read_text())]
            units.append(Unit(file, members, command[: command.index("-o")]))
            standalone -= {member.resolve() for member in members}
    return units + [Unit(file, [], []) for file in sorted(standalone)]


def collect_dependencies(sources: list[Path]) -> list[Path]:
    """Returns `sources` and the project headers that they include, transitively."""
    found = list(sources)
    for file in found:
        for name in INCLUDE.findall(file.read_text()):
            found += [p for p in (Path(name), file.parent / name) if p.exists() and p not in found]
    return found


def check_unit(unit: Unit, build: Path, cache: Path) -> bool:
    files = [Path(".clang-tidy"), *collect_dependencies(unit.members or [unit.file])]
    stamp = cache / hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
    if stamp.exists():
        return True
    commands = [["clang-tidy-22", "--quiet", "-p", str(build), str(unit.file)]]
    commands += [[*unit.compiler, "-fsyntax-only", str(member)] for member in unit.members]
    for command in commands:
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout, result.stderr, flush=True)
            return False
    stamp.touch()
    return True


def main() -> int:
    build, cache = Path(sys.argv[1]), Path(sys.argv[2])
    cache.mkdir(exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda unit: check_unit(unit, build, cache), find_units(build)))
    print(f"clang-tidy: {sum(passed)} of {len(passed)} units are clean")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
