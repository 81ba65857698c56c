"""Runs a page's code blocks in order, in a separate working directory."""

import json
import re
import shlex
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from fixtures import FIXTURE_PATHS, TINY_OPTIONS, run_command
from not_run import NOT_RUN
from options import check_options
from pages import ROOT, Block, DocsError

LENGTH_FLAGS = ("--time", "--epochs", "--steps")
SOURCE_DIRECTORIES = ("examples", "core", "layers", "models", "data", "train")


def strip_whitespace(code: str) -> str:
    return re.sub(r"\s+", "", code)


@cache
def read_sources() -> list[str]:
    files = [file for name in SOURCE_DIRECTORIES for file in (ROOT / name).rglob("*")]
    return [strip_whitespace(file.read_text()) for file in files if file.suffix in (".h", ".cpp")]


def check_excerpt(code: str) -> None:
    """A line of `// ...` matches any omitted lines."""
    pattern = ".*".join(re.escape(strip_whitespace(part)) for part in code.split("// ...\n"))
    if not any(re.search(pattern, source) for source in read_sources()):
        raise DocsError("this is not an excerpt of an example or of the library")


def shorten_command(arguments: list[str]) -> list[str]:
    """Rewrites a training command to run two steps of a small model."""
    if arguments[0] not in ("train", "demo") or "--resume" in arguments:
        return arguments
    before = ["", *arguments]
    arguments = [
        w
        for w, last in zip(arguments, before, strict=False)
        if w not in LENGTH_FLAGS and last not in LENGTH_FLAGS
    ]
    if arguments[0] == "demo":
        arguments += ["--set", "backbone.width=0.25", "--set", "detect.max_detections=2"]
    else:
        arguments += [
            argument
            for option in TINY_OPTIONS.items()
            if option[0] not in arguments
            for argument in option
        ]
    return [*arguments, "--steps", "2"]


@dataclass
class BlockRunner:
    program: str
    python: str | None
    fixture_directory: Path
    directory: Path
    skip_reasons: list[str] = field(default_factory=list)  # One reason per skipped block.

    def run_block(self, block: Block) -> None:
        if block.language == "sh":
            for line in block.text.replace("\\\n", " ").splitlines():
                if arguments := shlex.split(line, comments=True):
                    self.run_shell_line(arguments)
        elif block.language == "cpp":
            check_excerpt(block.text)
        elif block.language == "json":
            self.check_json(block.text)
        elif block.language == "python":
            self.run_python(block.text)
        elif block.language != "text":
            raise DocsError("a block is sh, cpp, json, python, or text for formulas and output")

    def skip_if_listed(self, text: str) -> bool:
        reasons = [reason for pattern, reason in NOT_RUN.items() if re.search(pattern, text)]
        self.skip_reasons += reasons
        return bool(reasons)

    def run_shell_line(self, arguments: list[str]) -> None:
        text = " ".join(arguments)
        check_options(self.program, text)
        if self.skip_if_listed(text):
            if arguments[0] == "mpirun":
                self.run_shell_line(arguments[arguments.index("falconet") :])
        elif arguments[0] in ("falconet", "build/falconet") or arguments[:2] == ["./run", "demo"]:
            self.run_falconet(shorten_command(arguments[1:]))
        elif not re.search(rf"^{re.escape(text)}( |$)", (ROOT / ".ci/run").read_text(), re.M):
            raise DocsError(f"nothing runs `{text}`; add it to .ci/run or tests/docs/not_run.py")

    def run_falconet(self, arguments: list[str]) -> None:
        """Substitutes a fixture for each input path that no earlier command has created."""
        command = [self.program]
        for argument in arguments:
            is_fixture = (
                argument in FIXTURE_PATHS
                and command[-1] != "--out"
                and not (self.directory / argument).exists()
            )
            command.append(
                str(self.fixture_directory / FIXTURE_PATHS[argument]) if is_fixture else argument
            )
        run_command(command, self.directory)

    def run_predict(self, model: str, *options: str) -> list[dict[str, object]]:
        file = str(self.fixture_directory / model / "best.safetensors")
        self.run_falconet(
            ["predict", file, "new.png", "--min-score", "0", "--out", model, *options]
        )
        return json.loads((self.directory / model / "predictions.json").read_text())

    def check_json(self, text: str) -> None:
        value = json.loads(text)
        (self.directory / "block.json").write_text(text)
        if "fx" in value:
            self.run_predict("grasps", "--camera", "block.json")
        elif "score" in value:
            row = self.run_predict("grasps" if "angle" in value else "masks")[0]
            if row.keys() != value.keys():
                raise DocsError(f"an actual row has the keys {', '.join(row)}")
        else:
            self.run_falconet(
                shorten_command("train --config block.json --data cells --out block".split())
            )

    def run_python(self, text: str) -> None:
        compile(text, "block", "exec")
        if self.python:
            for name in FIXTURE_PATHS:
                if f'"{name}"' in text and not (self.directory / name).exists():
                    (self.directory / name).symlink_to(self.fixture_directory / FIXTURE_PATHS[name])
            run_command([self.python, "-c", text], self.directory)
        elif not self.skip_if_listed(text):
            raise DocsError("nothing runs this; add it to tests/docs/not_run.py")
