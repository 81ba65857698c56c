"""A ResNet-18 classification step through the C++ API, against torchvision's ResNet-18."""

from copy import deepcopy

import torch
import torch.nn.functional as F
from checks import compute_relative_error, require_close
from driver_client import Channel, has_native_bfloat16
from peer import MEMORY_FORMATS, NEGLIGIBLE_LEARNING_RATE, make_sgd
from tables import print_comparison, print_comparison_header
from timing import Benchmark, Budget, make_benchmark, run_interleaved
from torch import Tensor
from torchvision.models import ResNet, resnet18

from sections import Options

# Batch size, image size and class count, for ImageNet and for CIFAR-10.
WORKLOADS = [(8, 224, 1000), (64, 32, 10)]
TARGET_SPEEDUPS = {"float32": 1.7, "bfloat16": 1.4}
FLOAT32_TOLERANCE = 1e-3
BUDGET = Budget(min_seconds=0.5, min_calls=3)


def make_autocast(precision: str) -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=precision == "bfloat16")


def make_step_benchmark(
    model: ResNet,
    images: Tensor,
    labels: Tensor,
    memory_format: torch.memory_format,
    precision: str,
) -> Benchmark:
    model = deepcopy(model).to(memory_format=memory_format)
    images = images.contiguous(memory_format=memory_format)
    optimizer = make_sgd(model, NEGLIGIBLE_LEARNING_RATE)

    def run_step() -> None:
        with make_autocast(precision):
            loss = F.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return make_benchmark(run_step)


def benchmark_step(
    batch_size: int, image_size: int, class_count: int, precision: str, round_count: int
) -> None:
    torch.manual_seed(0)
    model = resnet18(num_classes=class_count)
    images = torch.randn(batch_size, 3, image_size, image_size)
    labels = torch.randint(class_count, (batch_size,))
    expected = model(images).detach()
    with make_autocast(precision):
        peer_error = compute_relative_error(model(images).detach(), expected)
    with Channel("classifier_step", precision) as channel:
        channel.send_tensors({k: x for k, x in model.state_dict().items() if x.is_floating_point()})
        channel.send_tensors({"pixels": images.permute(0, 2, 3, 1), "labels": labels})
        logits = channel.receive_tensors()
        float32_error = compute_relative_error(logits["float32"], expected)
        require_close(f"ResNet-18 at {image_size} pixels", float32_error, FLOAT32_TOLERANCE)
        falconet_error = compute_relative_error(logits["benchmarked"], expected)
        peers = {
            name: make_step_benchmark(model, images, labels, memory_format, precision)
            for name, memory_format in MEMORY_FORMATS.items()
        }
        comparison = run_interleaved(channel, peers, BUDGET, round_count)
    errors = f"{falconet_error:.1e}", f"{peer_error:.1e}"
    print_comparison(
        [batch_size, image_size, precision], comparison, TARGET_SPEEDUPS[precision], *errors
    )


def run_section(options: Options) -> None:
    print("\n## ResNet-18 classification\n")
    print(
        "Forward, cross-entropy, backward and SGD with momentum, against torchvision with the same"
    )
    print("weights, under autocast for bfloat16. Errors are relative to PyTorch's float32 logits.")
    print_comparison_header(
        ["Batch size", "Image size", "Precision"], "Falconet error", "Peer error"
    )
    for precision in TARGET_SPEEDUPS if has_native_bfloat16() else ["float32"]:
        for workload in WORKLOADS:
            benchmark_step(*workload, precision, options.rounds)
