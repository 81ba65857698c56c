"""Falconet's Muon optimizer in PyTorch, with the small matmuls of all layers batched."""

from collections import defaultdict
from math import sqrt

import torch
from torch import Tensor

FILTERS_PER_GROUP, MIN_FILTER_COUNT = 64, 16


def is_supported(weight: Tensor) -> bool:
    return weight.dim() > 1 and len(weight) >= MIN_FILTER_COUNT


def split_filter_groups(x: Tensor) -> tuple[Tensor, ...]:
    """Views of up to FILTERS_PER_GROUP filters, with one row per filter in memory order."""
    return x.as_strided((len(x), x[0].numel()), (x.stride(0), 1)).split(FILTERS_PER_GROUP)


def compute_orthogonalizers(grams: Tensor) -> Tensor:
    """Newton-Schulz iteration: for each Gram matrix m m^T, the q that makes q m near orthogonal."""
    identity = torch.eye(grams.shape[1])
    squared_norms = grams.diagonal(dim1=1, dim2=2).sum(1)[:, None, None] + 1e-30
    grams = grams / squared_norms
    product = identity * squared_norms.rsqrt()
    for remaining_steps in reversed(range(5)):
        z = torch.baddbmm(3.4445 * identity - 4.7750 * grams, grams, grams, alpha=2.0315)
        product = z @ product
        grams = z @ grams @ z if remaining_steps else grams
    return product


class Muon:
    def __init__(
        self, weights: list[Tensor], lr: float, weight_decay: float, momentum: float
    ) -> None:
        self.weights, self.lr, self.weight_decay, self.momentum = (
            weights,
            lr,
            weight_decay,
            momentum,
        )
        self.momentum_buffers = [torch.zeros_like(weight) for weight in weights]

    @torch.no_grad()
    def step(self) -> None:
        groups_by_size = defaultdict(list)
        for weight, buffer in zip(self.weights, self.momentum_buffers, strict=True):
            gradient, weight.grad = weight.grad, None
            assert gradient is not None
            torch.add(gradient, buffer, alpha=self.momentum, out=buffer)
            gradient.add_(buffer, alpha=self.momentum)
            for filters, direction in zip(
                split_filter_groups(weight), split_filter_groups(gradient), strict=True
            ):
                groups_by_size[len(filters)].append((filters, direction, direction @ direction.t()))
        for groups in groups_by_size.values():
            factors = compute_orthogonalizers(torch.stack([gram for _, _, gram in groups]))
            for (filters, direction, _), q in zip(groups, factors, strict=True):
                step_size = 0.2 * self.lr * sqrt(max(filters.shape))
                filters.addmm_(q, direction, beta=1 - self.lr * self.weight_decay, alpha=-step_size)
