"""Every op, forward plus backward, against PyTorch's fastest equivalent."""

import sys
from collections.abc import Callable
from statistics import geometric_mean

import torch
from checks import compute_relative_error, require_close
from driver_client import Channel, run_driver
from peer import MEMORY_FORMATS
from tables import (
    format_speedup,
    print_comparison,
    print_comparison_header,
    print_header,
    print_row,
)
from timing import Benchmark, Budget, Comparison, make_benchmark, run_interleaved
from torch import Tensor

from sections import Options
from sections.op_cases import CASES, SIZES, Case, ShapeSampler

BUDGET = Budget(min_seconds=0.03, min_calls=3)
TOLERANCE = 1e-4
TARGET_MIN_SPEEDUP, TARGET_MEAN_SPEEDUP = 0.9, 1.5


def to_falconet_layout(name: str, tensor: Tensor) -> Tensor:
    """A 4-D tensor is a convolution weight (OIHW to HWIO) or an image batch (NCHW to NHWC)."""
    if name.endswith("weight"):
        return tensor.permute(2, 3, 1, 0) if tensor.dim() == 4 else tensor.t()
    return tensor.permute(0, 2, 3, 1) if tensor.dim() == 4 else tensor


class ForwardBackward:
    """One PyTorch implementation of a case, in one memory format."""

    def __init__(
        self,
        function: Callable[..., Tensor],
        case: Case,
        grad_output: Tensor,
        memory_format: torch.memory_format,
    ) -> None:
        self.function = function
        self.inputs = [
            x.clone(memory_format=memory_format if x.dim() == 4 else None).requires_grad_()
            for x in case.inputs.values()
        ]
        self.grad_output = grad_output
        if grad_output.dim() == 4:  # In a network, the gradient has the output's memory format.
            self.grad_output = torch.empty_like(function(*self.inputs)).copy_(grad_output)

    def __call__(self) -> Tensor:
        for tensor in self.inputs:
            tensor.grad = None
        output = self.function(*self.inputs)
        output.backward(self.grad_output)
        return output


def compare_op(op: str, case: Case, channel: Channel) -> tuple[dict[str, Benchmark], float]:
    """Sends the case to the driver, which then waits for measurements. Returns a benchmark for each
    PyTorch configuration, and the maximum relative error of the output and the gradients."""
    output = next(iter(case.implementations.values()))(*case.inputs.values())
    grad_output = torch.randn(output.shape, dtype=output.dtype)
    input_names = [f"input/{i}/{name}" for i, name in enumerate(case.inputs)]
    tensors = dict(zip(input_names, case.inputs.values(), strict=True))
    tensors["grad_output"] = grad_output
    constants = {name: torch.as_tensor(value) for name, value in case.constants.items()}
    channel.write_line(op)
    channel.send_tensors(
        {name: to_falconet_layout(name, x) for name, x in tensors.items()} | constants
    )
    actual = channel.receive_tensors()

    def compute_error(reference: ForwardBackward) -> Tensor:
        expected = {"output": reference().detach()}
        for name, tensor in zip(input_names, reference.inputs, strict=True):
            assert tensor.grad is not None
            expected[name] = tensor.grad
        errors = [
            compute_relative_error(actual[name].flatten(), to_falconet_layout(name, x).flatten())
            for name, x in expected.items()
        ]
        return torch.tensor(errors).max()  # Unlike Python's max, this propagates NaN.

    has_images = any(x.dim() == 4 for x in case.inputs.values())
    memory_formats = MEMORY_FORMATS if has_images else {"": torch.contiguous_format}
    configs = {
        ", ".join(filter(None, (name, format_name))): ForwardBackward(
            function, case, grad_output, x
        )
        for name, function in case.implementations.items()
        for format_name, x in memory_formats.items()
    }
    references = list(configs.values())
    if case.make_replay:
        replay = case.make_replay(actual["output"])
        references = [ForwardBackward(replay, case, grad_output, torch.contiguous_format)]
    error = float(torch.stack([compute_error(reference) for reference in references]).max())
    return {name: make_benchmark(function) for name, function in configs.items()}, error


def benchmark_op(
    op: str, case: Case, channel: Channel, round_count: int
) -> tuple[Comparison, float]:
    """Returns the times and the maximum relative error. Exits if the error exceeds TOLERANCE."""
    peers, error = compare_op(op, case, channel)
    require_close(f"{op} on {case.format_shape()}", error, TOLERANCE)
    comparison = run_interleaved(channel, peers, BUDGET, round_count)
    channel.end_benchmark()
    return comparison, error


def get_op_name(case_name: str) -> str:
    return case_name.split(",")[0]


def print_summary(speedups: dict[tuple[str, str], float]) -> None:
    print_header("Statistic", "Cases", "Speedup", "Target", "Target met")
    for size in SIZES:
        values = [speedup for (_, case_size), speedup in speedups.items() if case_size == size]
        print_row(
            f"Geometric mean, {size}", len(values), *format_speedup(geometric_mean(values), None)
        )
    mean = geometric_mean(speedups.values())
    print_row("Geometric mean", len(speedups), *format_speedup(mean, TARGET_MEAN_SPEEDUP))
    (case_name, size), minimum = min(speedups.items(), key=lambda item: item[1])
    print_row(f"Minimum: {case_name}, {size}", 1, *format_speedup(minimum, TARGET_MIN_SPEEDUP))
    slow_count = sum(speedup < TARGET_MIN_SPEEDUP for speedup in speedups.values())
    print_row(f"Below {TARGET_MIN_SPEEDUP}x", slow_count, "", "", "")


def run_section(options: Options) -> None:
    known_ops = set(map(get_op_name, CASES))
    if missing_ops := {*run_driver("op_names").split(), *options.ops} - known_ops:
        sys.exit(f"These ops have no benchmark case: {', '.join(sorted(missing_ops))}")

    print("\n## Ops\n")
    print(f"Forward plus backward in float32, on shapes sampled with seed {options.seed}.")
    print("The shape is that of the first operand. On small shapes, most of PyTorch's time is call")
    print(
        "overhead. The error is max |difference| / max |value| over the output and each gradient."
    )
    print_comparison_header(["Op", "Size", "Shape"], "Error")
    speedups = {}
    with Channel("ops") as channel:
        for case_name, make_case in CASES.items():
            op = get_op_name(case_name)
            if op not in (options.ops or known_ops):
                continue
            for size in SIZES:
                case = make_case(ShapeSampler(size, f"{options.seed} {case_name} {size}"))
                comparison, error = benchmark_op(op, case, channel, options.rounds)
                speedups[case_name, size] = comparison.speedup
                cells: list[object] = [case_name, size, case.format_shape()]
                print_comparison(cells, comparison, TARGET_MIN_SPEEDUP, f"{error:.0e}")
    print_summary(speedups)
