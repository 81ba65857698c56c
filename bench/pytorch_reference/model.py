"""The base class of the reference models: layers addressed by weight name, and the ResNet."""

from collections.abc import Callable, Collection, Iterator
from itertools import count, takewhile
from math import gcd
from pathlib import Path
from typing import Any, TypeVar

import torch
import torch.nn.functional as F
from model_files import read_settings
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.utils import fuse_conv_bn_weights

from pytorch_reference.functional import conv2d_same

Tensors = dict[str, Tensor]
T = TypeVar("T")


class ReferenceModel:
    def __init__(
        self,
        model_file: Path,
        trainable_names: Collection[str],
        memory_format: torch.memory_format,
        targets: Tensors,
    ) -> None:
        """`targets` are the `Losses::targets` of Falconet's model for the batch."""
        self.model_file = model_file
        self.settings = read_settings(model_file)
        self.weights = {
            name: x.clone(memory_format=memory_format if x.dim() == 4 else None)
            for name, x in load_file(model_file).items()
        }
        self.parameters = {name: self.weights[name].requires_grad_() for name in trainable_names}
        self.unused_weights = set(self.weights)
        self.targets = targets
        self.cache: dict[str, Any] = {}

    def compute_losses(self, pixels: Tensor) -> Tensors:
        raise NotImplementedError

    def get_weight(self, name: str) -> Tensor:
        self.unused_weights.discard(name)
        return self.weights[name]

    def get_weight_and_bias(self, layer: str) -> tuple[Tensor, Tensor | None]:
        bias = self.get_weight(f"{layer}.bias") if f"{layer}.bias" in self.weights else None
        return self.get_weight(f"{layer}.weight"), bias

    def has_layer(self, layer: str) -> bool:
        return f"{layer}.weight" in self.weights

    def get_layer_indices(self, pattern: str, start: int = 0) -> Iterator[int]:
        """The consecutive indices for which a layer such as "extra.{}" exists."""
        return takewhile(lambda i: self.has_layer(pattern.format(i)), count(start))

    def get_cached(self, key: str, compute: Callable[[], T]) -> T:
        """The result of the first call of `compute` for `key`, without gradients."""
        if key not in self.cache:
            with torch.no_grad():
                self.cache[key] = compute()
        return self.cache[key]

    def linear(self, layer: str, x: Tensor) -> Tensor:
        return F.linear(x, *self.get_weight_and_bias(layer))

    def conv(self, layer: str, x: Tensor, stride: int = 1) -> Tensor:
        return conv2d_same(x, *self.get_weight_and_bias(layer), stride)

    def conv_norm(self, conv: str, norm: str, x: Tensor, stride: int = 1) -> Tensor:
        """Batch norm is folded into the convolution if the convolution is frozen."""
        if not self.has_layer(norm):
            return self.conv(conv, x, stride)
        scale, shift = self.get_weight_and_bias(norm)
        if f"{norm}.running_mean" not in self.weights:
            groups = gcd(len(scale) // gcd(len(scale), 4), 32)
            return F.group_norm(self.conv(conv, x, stride), groups, scale, shift)
        mean, variance = (self.get_weight(f"{norm}.running_{name}") for name in ("mean", "var"))
        weight, bias = self.get_weight_and_bias(conv)
        if weight.requires_grad:
            y = conv2d_same(x, weight, bias, stride)
            return F.batch_norm(y, mean, variance, scale, shift, training=scale.requires_grad)
        folded_weight, folded_bias = self.get_cached(
            conv, lambda: fuse_conv_bn_weights(weight, bias, mean, variance, 1e-5, scale, shift)
        )
        return conv2d_same(x, folded_weight, folded_bias, stride)

    def conv_block(self, layer: str, x: Tensor, stride: int = 1) -> Tensor:
        """The convolution `layer`.0, then the normalization `layer`.1."""
        return self.conv_norm(f"{layer}.0", f"{layer}.1", x, stride)

    def residual_block(self, block: str, x: Tensor, stride: int) -> Tensor:
        depth = max(self.get_layer_indices(block + ".conv{}", 1))
        y = x
        for i in range(1, depth + 1):
            layer_stride = stride if i == depth - 1 else 1
            y = self.conv_norm(f"{block}.conv{i}", f"{block}.bn{i}", y, layer_stride)
            y = y.relu_() if i < depth else y
        if self.has_layer(f"{block}.downsample.0"):
            x = self.conv_block(f"{block}.downsample", x, stride)
        return y.add_(x).relu_()

    def resnet(self, prefix: str, x: Tensor, first_level: int) -> list[Tensor]:
        """The outputs of the stages with a stride of at least 2^first_level."""
        for i in self.get_layer_indices(prefix + ".conv{}", 1):
            x = self.conv_norm(f"{prefix}.conv{i}", f"{prefix}.bn{i}", x, stride=2).relu_()
        if not self.has_layer(f"{prefix}.conv2"):
            x = F.max_pool2d(x, 3, 2, 1)
        outputs = []
        for stage in self.get_layer_indices(prefix + ".layer{}.0.conv1", 1):
            for i in self.get_layer_indices(f"{prefix}.layer{stage}.{{}}.conv1"):
                stride = 2 if stage > 1 and i == 0 else 1
                x = self.residual_block(f"{prefix}.layer{stage}.{i}", x, stride)
            outputs.append(x)
        return outputs[first_level - 2 :]
