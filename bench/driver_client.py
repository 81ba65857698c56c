"""Builds and runs falconet_driver, the C++ program in driver/."""

import math
import subprocess
import tempfile
from pathlib import Path
from subprocess import PIPE
from typing import Self

import numpy as np
import torch
from processes import BUILD_DIRECTORY
from safetensors.torch import load_file, save_file
from timing import Budget, get_untuned_environment
from torch import Tensor

Tensors = dict[str, Tensor]

DRIVER = BUILD_DIRECTORY / "falconet_driver"


def build_driver() -> None:
    command = ["cmake", "--build", str(BUILD_DIRECTORY), "--target", DRIVER.name]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def run_driver(*arguments: object) -> str:
    """Returns the driver's standard output."""
    command = [str(DRIVER), *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=PIPE, text=True).stdout


def run_driver_on_tensors(inputs: Tensors, *arguments: object) -> Tensors:
    """Runs a driver command whose last arguments are the safetensors files INPUT and OUTPUT."""
    with tempfile.TemporaryDirectory() as directory:
        input_file, output_file = Path(directory, "input"), Path(directory, "output")
        save_file({name: x.detach().contiguous() for name, x in inputs.items()}, input_file)
        run_driver(*arguments, input_file, output_file)
        return load_file(output_file)


def has_native_bfloat16() -> bool:
    return run_driver("native_bfloat16") == "true"


class Channel:
    """A running driver process, usable as a timing.Benchmark. driver/channel.h has the protocol."""

    def __init__(self, *arguments: object) -> None:
        self.process = subprocess.Popen(
            [DRIVER, *map(str, arguments)], stdin=PIPE, stdout=PIPE, env=get_untuned_environment()
        )
        assert self.process.stdin and self.process.stdout
        self.input, self.output = self.process.stdin, self.process.stdout

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def write_line(self, *words: object) -> None:
        self.input.write(" ".join(map(str, words)).encode() + b"\n")
        self.input.flush()

    def read_line(self) -> str:
        line = self.output.readline()
        if not line:
            raise RuntimeError(f"{DRIVER.name} exited with status {self.process.wait()}")
        return line.decode()

    def send_tensors(self, tensors: Tensors) -> None:
        self.write_line(len(tensors))
        for name, tensor in tensors.items():
            self.write_line(name, *tensor.shape)
            self.input.write(tensor.detach().float().contiguous().numpy().tobytes())
        self.input.flush()

    def receive_tensors(self) -> Tensors:
        tensors = {}
        for _ in range(int(self.read_line())):
            name, *sizes = self.read_line().split()
            shape = [int(size) for size in sizes]
            values = np.frombuffer(self.output.read(4 * math.prod(shape)), np.float32)
            tensors[name] = torch.tensor(values).view(shape)
        return tensors

    def __call__(self, budget: Budget) -> float:
        self.write_line(budget.min_seconds, budget.min_calls)
        return float(self.read_line())

    def end_benchmark(self) -> None:
        self.write_line()
