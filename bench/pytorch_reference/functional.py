"""Stateless functions of the reference models. Feature maps are [N, C, H, W]."""

import torch
import torch.nn.functional as F
from torch import Tensor


def conv2d_same(x: Tensor, weight: Tensor, bias: Tensor | None, stride: int) -> Tensor:
    """A convolution with padding kernel_size // 2. The weight's shape determines the groups."""
    _, channels_per_group, kernel_size, _ = weight.shape
    groups = x.shape[1] // channels_per_group
    return F.conv2d(x, weight, bias, stride, kernel_size // 2, groups=groups)


def focal_confidence_loss(logits: Tensor, targets: Tensor, reduction: str = "none") -> Tensor:
    cross_entropy = F.binary_cross_entropy_with_logits(logits, targets, reduction=reduction)
    return (targets - logits.sigmoid()).square() * cross_entropy


def flatten_priors(outputs: list[Tensor], value_count: int) -> Tensor:
    """[N, priors per cell x value_count, H, W] for each level -> [N, priors, value_count]"""
    return torch.cat([x.permute(0, 2, 3, 1).reshape(len(x), -1, value_count) for x in outputs], 1)


def flatten_pixels(features: list[Tensor]) -> Tensor:
    """[pixels, C], ordered by level, image, row and column."""
    return torch.cat([x.permute(0, 2, 3, 1).flatten(0, 2) for x in features])


def make_level_table(features: list[Tensor]) -> Tensor:
    """[levels, 3]: each level's offset in flatten_pixels(features), height and width."""
    sizes = torch.tensor([x.shape[2:] for x in features])
    pixel_counts = len(features[0]) * sizes.prod(1, keepdim=True)
    return torch.cat([pixel_counts.cumsum(0) - pixel_counts, sizes], 1)


def make_cell_centers(feature_map: Tensor, stride: float) -> Tensor:
    """[H x W, 2]: x and y in input pixels."""
    ys, xs = (stride * (torch.arange(size) + 0.5) for size in feature_map.shape[2:])
    return torch.cartesian_prod(ys, xs).flip(1)


def get_patch_indices(
    cells: Tensor, height: int | Tensor, width: int | Tensor
) -> tuple[Tensor, Tensor]:
    """For `cells` [R, 3] of batch index, row and column: the indices of the 3 x 3 patch around each
    cell in a flattened N x H x W map, and a mask of the indices in bounds. Both are [R, 3, 3]."""
    image, row, column = cells.t()[..., None, None]
    offsets = torch.arange(-1, 2)
    row, column = row + offsets[:, None], column + offsets
    in_bounds = (row >= 0) & (row < height) & (column >= 0) & (column < width)
    return ((image * height + row) * width + column) * in_bounds, in_bounds
