"""Benchmarks Falconet against its peers, interleaved in one run, and prints Markdown tables.

Falconet and the peers use every core in the CPU affinity mask; restrict it with `taskset`.
"""

import argparse
import importlib
import os
import re
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

from sections import SECTIONS, Options
from timing import PEER_ENVIRONMENT, THREAD_COUNT


def print_machine_info() -> None:
    from driver_client import run_driver

    cpu_info = dict(
        re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    )
    name = "{model name}, family {cpu family}, model {model}" if "model name" in cpu_info else "CPU"
    peak_rates = ", ".join(run_driver("peak").splitlines()) or "not measured"
    peers = [f"{p} {version(p)}" for p in ("torch", "torchvision", "onnxruntime", "openvino")]
    print(f"{name.format_map(cpu_info)}; {THREAD_COUNT} threads. Peak GFLOP/s: {peak_rates}.")
    print(f"Peers: {', '.join(peers)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="contains pennfudan, bccd, lsp and cornell-rgb")
    parser.add_argument(
        "--only", nargs="+", choices=SECTIONS, default=SECTIONS, help="sections to run"
    )
    parser.add_argument("--rounds", type=int, default=3, help="measurements of each benchmark")
    parser.add_argument("--seed", type=int, default=0, help="seed for the ops' shapes")
    parser.add_argument("--ops", nargs="+", default=[], metavar="NAME", help="run only these ops")
    parser.add_argument("--models", type=Path, help="cache directory for briefly trained models")
    parser.add_argument(
        "--weights",
        type=Path,
        help="trained torchvision-preset Mask R-CNN, for the reference and predict sections",
    )
    parser.add_argument("--steps", type=int, default=3, help="reference steps per measurement")
    parser.add_argument(
        "--compile", action="store_true", help="also try torch.compile (takes minutes)"
    )
    args = parser.parse_args()
    if min(args.rounds, args.steps) < 1:
        parser.error("--rounds and --steps must be at least 1")

    # malloc and OpenMP read the environment at startup, so re-execute before importing the peers.
    if not PEER_ENVIRONMENT.items() <= os.environ.items():
        os.execve(sys.executable, sys.orig_argv, {**os.environ, **PEER_ENVIRONMENT})
    from driver_client import build_driver

    build_driver()
    print_machine_info()
    with tempfile.TemporaryDirectory() as directory:
        options = Options(temporary_directory=Path(directory), **vars(args))
        for name in args.only:
            start = time.monotonic()
            importlib.import_module(f"sections.{name}").run_section(options)
            print(f"({name} took {time.monotonic() - start:.0f} s)", file=sys.stderr)


if __name__ == "__main__":
    main()
