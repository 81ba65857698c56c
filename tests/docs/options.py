"""Checks, without running it, that a command names only options and settings that exist."""

import re
from functools import cache

from fixtures import run_command
from pages import ROOT, DocsError
from settings_reference import read_models

FILE_EXTENSIONS = (".json", ".yaml", ".txt", ".cpp", ".h", ".png", ".py", ".md", ".safetensors")


def find_flags(text: str) -> set[str]:
    return set(re.findall(r"(?<![\w-])--[a-z][\w-]*", text))


@cache
def get_help(program: str, *command: str) -> str:
    return run_command([program, *command, "--help"], ROOT)


@cache
def get_setting_keys(program: str) -> set[str]:
    """The dotted keys of all models."""
    presets = [preset for model in read_models(program).values() for preset in model.values()]
    return {key for preset in presets for key in preset.settings if "." in key}


def check_settings(program: str, text: str) -> None:
    """Every dotted name with a known prefix, such as `train.`, must be a setting."""
    known = get_setting_keys(program)
    prefixes = {key.partition(".")[0] for key in known}
    for match in re.finditer(r"(?<![\w./])([a-z]+)\.[a-z]\w*(?![\w(])", text):
        if (
            match[1] in prefixes
            and match[0] not in known
            and not match[0].endswith(FILE_EXTENSIONS)
        ):
            raise DocsError(f"unknown setting {match[0]}")


def get_falconet_flags(program: str, words: list[str]) -> set[str]:
    command: list[str] = []
    for word in words:
        choices = get_help(program, *command).partition("Subcommands:")[2]
        if not choices or not word[0].islower():
            break
        if not re.search(rf"^  {re.escape(word)} ", choices, re.MULTILINE):
            raise DocsError(f"falconet has no command {word}")
        command.append(word)
    return find_flags(get_help(program, *command))


def get_script_flags(program: str, name: str) -> set[str]:
    script = ROOT / "bench" / name
    if not script.exists():
        raise DocsError(f"bench/{name} does not exist")
    source = script.read_text()
    script_options = set(re.findall(r'add_argument\(\s*"(--[\w-]+)"', source))
    return script_options | (
        get_falconet_flags(program, ["train"]) if "TRAIN_OPTION..." in source else set()
    )


def check_options(program: str, command: str) -> None:
    check_settings(program, command)
    if match := re.match(r"(?:build/)?falconet (.*)", command):
        known = get_falconet_flags(program, match[1].split()) | {"--help"}
    elif match := re.match(r"(?:python3? )?bench/([\w/]+\.py)", command):
        known = get_script_flags(program, match[1])
    elif match := re.match(r"\./run (\w+)", command):
        if f"\n  {match[1]})\n" not in (ROOT / "run").read_text():
            raise DocsError(f"./run has no command {match[1]}")
        return
    else:
        return
    if unknown := find_flags(command) - known:
        raise DocsError(f"`{command}` has no option {', '.join(sorted(unknown))}")
