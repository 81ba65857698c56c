"""The training step of each one-stage `small` preset, against its PyTorch reference model."""

import sys
from pathlib import Path

import torch
from checks import compute_relative_error, require_close
from driver_client import Channel, Tensors
from peer import MEMORY_FORMATS, NEGLIGIBLE_LEARNING_RATE
from pytorch_reference import muon
from pytorch_reference.grasp import GraspNet
from pytorch_reference.model import ReferenceModel
from pytorch_reference.pointset import PointSetNet
from pytorch_reference.pose import PointSetPoseNet
from pytorch_reference.yolo import Yolo
from tables import print_comparison, print_comparison_header
from timing import Benchmark, Budget, make_benchmark, run_interleaved
from torch import Tensor

from sections import Options
from sections.trained_models import get_trained_model, get_training_data

REFERENCE_MODELS = {
    "yolo": Yolo,
    "pointset": PointSetNet,
    "pointset-pose": PointSetPoseNet,
    "grasp": GraspNet,
}
BUDGET = Budget(min_seconds=0.5, min_calls=3)
TARGET_SPEEDUP = 2
# Rounding flips a few ReLUs, which changes the gradient far more than the loss.
LOSS_TOLERANCE, GRADIENT_TOLERANCE = 1e-4, 1e-2
WEIGHT_DECAY, MOMENTUM = 0.05, 0.9


def check_parity(
    model: ReferenceModel, pixels: Tensor, falconet_losses: Tensors, falconet_gradients: Tensors
) -> tuple[float, float]:
    """Returns the maximum relative error of a loss term, and the gradient's relative L2 error."""
    losses = model.compute_losses(pixels)
    if unmatched := model.unused_weights | (losses.keys() ^ falconet_losses.keys()):
        sys.exit(f"{model.model_file}: unmatched weights or losses: {', '.join(sorted(unmatched))}")
    loss_errors = []
    for name, loss in losses.items():
        loss_errors.append(compute_relative_error(falconet_losses[name], loss.detach()))
        require_close(f"{model.model_file}, {name} loss", loss_errors[-1], LOSS_TOLERANCE)
    total_loss = torch.stack(list(losses.values())).sum()
    gradients = torch.autograd.grad(total_loss, [model.parameters[x] for x in falconet_gradients])
    expected = torch.cat([x.flatten() for x in gradients])
    actual = torch.cat([x.flatten() for x in falconet_gradients.values()])
    gradient_error = float((actual - expected).norm() / expected.norm())
    require_close(f"{model.model_file}, gradient", gradient_error, GRADIENT_TOLERANCE)
    return max(loss_errors), gradient_error


def make_step_benchmark(
    model: ReferenceModel, pixels: Tensor, clip_norm: float, use_muon: bool
) -> Benchmark:
    parameters = list(model.parameters.values())
    muon_parameters = [x for x in parameters if use_muon and muon.is_supported(x)]
    adamw_parameters = [x for x in parameters if not (use_muon and muon.is_supported(x))]
    muon_optimizer = muon.Muon(muon_parameters, NEGLIGIBLE_LEARNING_RATE, WEIGHT_DECAY, MOMENTUM)
    parameter_groups = [
        {"params": [x for x in adamw_parameters if x.dim() > 1], "weight_decay": WEIGHT_DECAY},
        {"params": [x for x in adamw_parameters if x.dim() == 1], "weight_decay": 0},
    ]
    adamw_optimizer = torch.optim.AdamW(parameter_groups, NEGLIGIBLE_LEARNING_RATE, fused=True)

    def run_step() -> None:
        torch.stack(list(model.compute_losses(pixels).values())).sum().backward()
        if clip_norm > 0:
            torch.nn.utils.clip_grad_norm_(parameters, clip_norm)
        muon_optimizer.step()
        adamw_optimizer.step()
        adamw_optimizer.zero_grad()

    return make_benchmark(run_step)


def benchmark_model(name: str, model_file: Path, data: Path, round_count: int) -> None:
    with Channel("model_step", model_file, data) as channel:
        inputs, losses, targets, gradients = (channel.receive_tensors() for _ in range(4))
        clip_norm, use_muon = float(inputs["clip_norm"]), bool(inputs["use_muon"])
        peers, errors = {}, []
        for config, memory_format in MEMORY_FORMATS.items():
            model = REFERENCE_MODELS[name](model_file, gradients, memory_format, targets)
            pixels = inputs["pixels"].permute(0, 3, 1, 2).contiguous(memory_format=memory_format)
            errors.append(check_parity(model, pixels, losses, gradients))
            peers[config] = make_step_benchmark(model, pixels, clip_norm, use_muon)
        comparison = run_interleaved(channel, peers, BUDGET, round_count)
    shape = "x".join(map(str, inputs["pixels"].shape))
    max_errors = (f"{max(column):.0e}" for column in zip(*errors, strict=True))
    print_comparison([f"`{name}`", shape], comparison, TARGET_SPEEDUP, *max_errors)


def run_section(options: Options) -> None:
    print("\n## Training steps of the `small` presets\n")
    print("Forward, loss, backward and update on one batch, in float32, against the same network")
    print("and weights in PyTorch. Falconet assigns targets in each step; PyTorch receives them")
    print("precomputed, which favors PyTorch.")
    print_comparison_header(["Model", "Input shape"], "Loss error", "Gradient error")
    for name in REFERENCE_MODELS:
        model_file, data = get_trained_model(name, options), get_training_data(name, options)
        benchmark_model(name, model_file, data, options.rounds)
