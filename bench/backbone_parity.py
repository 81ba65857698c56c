"""Compares each backbone stage's features with timm's (hub weights) and torchvision's (random)."""

import sys
import tempfile
from pathlib import Path

import timm
import torch
from checks import Checks, compute_relative_error
from driver_client import build_driver, run_driver
from safetensors.torch import load_file, save_file
from torch import nn
from torchvision.models.resnet import Bottleneck, ResNet

HUB_NAMES = ["timm/resnet18.a1_in1k", "timm/resnet50.a1_in1k"]
RESNEXT_BLOCKS = {"resnext50": [3, 4, 6, 3], "resnext101": [3, 4, 23, 3]}


def make_random_resnext(blocks: list[int]) -> nn.Module:
    """A ResNeXt with random batch norm parameters, and the running statistics of a noise batch."""
    model = ResNet(Bottleneck, blocks, groups=32, width_per_group=4)
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0
            nn.init.uniform_(layer.weight, 0.1, 0.5)
            nn.init.normal_(layer.bias, 0, 0.2)
    model(torch.randn(2, 3, 160, 160))
    return model


def compare_features(
    name: str, model: nn.Module, weights: object, directory: Path, checks: Checks
) -> None:
    pixels = torch.randn(2, 3, 160, 224)
    save_file({"pixels": pixels.permute(0, 2, 3, 1).contiguous()}, directory / "in.safetensors")
    run_driver("features", weights, directory / "in.safetensors", directory / "out.safetensors")
    actual = load_file(directory / "out.safetensors")

    stages = []
    for i in range(4):
        model.get_submodule(f"layer{i + 1}").register_forward_hook(lambda *io: stages.append(io[2]))
    model.double().eval()(pixels.double())  # In float64, the reference adds no rounding error.
    for i, expected in enumerate(stages):
        checks.check_error(
            f"{name} C{i + 2}",
            compute_relative_error(actual[str(i)].permute(0, 3, 1, 2), expected),
            1e-4,
        )


def main() -> int:
    build_driver()
    torch.manual_seed(0)
    checks = Checks()
    with tempfile.TemporaryDirectory() as temporary_directory, torch.no_grad():
        directory = Path(temporary_directory)
        for name in HUB_NAMES:
            compare_features(
                name, timm.create_model(f"hf_hub:{name}", pretrained=True), name, directory, checks
            )
        for name, blocks in RESNEXT_BLOCKS.items():
            model = make_random_resnext(blocks)
            save_file(model.state_dict(), directory / "weights.safetensors")
            compare_features(name, model, directory / "weights.safetensors", directory, checks)
    return checks.exit_status


if __name__ == "__main__":
    sys.exit(main())
