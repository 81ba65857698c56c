"""Operands and PyTorch implementations for every op. driver/ops.cpp has Falconet's calls.

PyTorch receives precomputed index tensors where Falconet takes index lists, which favors PyTorch.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import torch
import torch.nn.functional as F
from pytorch_reference.functional import focal_confidence_loss, get_patch_indices
from torch import Tensor
from torchvision import ops

SIZES = ["small", "large", "odd"]

Function = Callable[..., Tensor]
Range = tuple[int, int]  # Inclusive.


@dataclass
class Case:
    inputs: dict[str, Tensor]  # The differentiable operands in argument order, in PyTorch's layout.
    implementations: dict[str, Function]  # Equivalent PyTorch functions; the fastest is reported.
    constants: dict[str, object] = field(default_factory=dict)  # Falconet's other arguments.
    # For a random op: maps Falconet's output to a PyTorch function with the same random choices.
    make_replay: Callable[[Tensor], Function] | None = None

    def format_shape(self) -> str:
        """The shape of the first input, in Falconet's layout."""
        x = next(iter(self.inputs.values()))
        return "x".join(map(str, (x.permute(0, 2, 3, 1) if x.dim() == 4 else x).shape))


def make_case(function: Function, inputs: dict[str, Tensor], **constants: object) -> Case:
    return Case(inputs, {"": function}, constants)


class ShapeSampler:
    """Samples the shapes and values of one case. `size` is one of SIZES."""

    def __init__(self, size: str, seed: str) -> None:
        self.size = size
        self.rng = random.Random(seed)
        torch.manual_seed(self.rng.getrandbits(32))

    def sample_int(self, small: Range, large: Range, odd: Range, step: int = 1) -> int:
        """An odd integer in the `odd` range, or a multiple of `step` in one of the other ranges."""
        if self.size == "odd":
            return self.rng.randrange(odd[0] | 1, odd[1] + 1, 2)
        low, high = small if self.size == "small" else large
        return self.rng.randrange(low, high + 1, step)

    def sample_batch_size(self) -> int:
        return self.sample_int((1, 2), (4, 4), (3, 3))

    def sample_channels(self) -> int:
        return self.sample_int((16, 64), (64, 128), (19, 91), step=16)

    def sample_matmul_sizes(self) -> list[int]:
        return [self.sample_int((16, 96), (384, 1024), (101, 401), step=16) for _ in range(3)]

    def sample_tensor(self) -> Tensor:
        """[N, length, C]"""
        length = self.sample_int((100, 400), (4800, 6400), (501, 1501), step=100)
        return torch.randn(self.sample_batch_size(), length, self.sample_channels())

    def sample_images(self, large: Range = (56, 80), channels: int | None = None) -> Tensor:
        """[N, C, H, W]"""
        height, width = (self.sample_int((8, 20), large, (19, 45), step=4) for _ in range(2))
        batch_size = self.sample_batch_size()
        return torch.randn(batch_size, channels or self.sample_channels(), height, width)

    def sample_rois(self, batch_size: int, height: int, width: int) -> Tensor:
        """Rows of batch index, x1, y1, x2, y2. RoI sizes are 0.1 to 1 times the image size."""
        roi_count = batch_size * self.sample_int((4, 16), (32, 64), (11, 37), step=4)
        image_size = torch.tensor([width, height])
        sizes = image_size * 0.1 ** torch.rand(roi_count, 2)
        top_left = (image_size - sizes) * torch.rand(roi_count, 2)
        batch_indices = torch.arange(roi_count)[:, None] * batch_size // roi_count
        return torch.cat([batch_indices, top_left, top_left + sizes], 1)

    def sample_operand_pair(self) -> dict[str, Tensor]:
        """`b` is at least 0.5, so it is a safe divisor. In the odd case it is broadcast."""
        a = self.sample_tensor()
        return {"a": a, "b": torch.rand(a.shape[-1:] if self.size == "odd" else a.shape) + 0.5}


def make_layer_inputs(x: Tensor, *weight_shape: int) -> dict[str, Tensor]:
    return {"x": x, "weight": torch.randn(weight_shape), "bias": torch.randn(weight_shape[0])}


def add_fraction(integers: Tensor) -> Tensor:
    """Avoids integer coordinates, where the derivative of bilinear sampling is discontinuous."""
    return integers + torch.empty(integers.shape).uniform_(0.01, 0.99)


def make_unary_case(function: Function, sampler: ShapeSampler, positive: bool = False) -> Case:
    x = sampler.sample_tensor()
    return make_case(function, {"x": x.abs() + 0.1 if positive else x})


def make_binary_case(function: Function, sampler: ShapeSampler) -> Case:
    return make_case(function, sampler.sample_operand_pair())


def make_where_case(sampler: ShapeSampler) -> Case:
    inputs = sampler.sample_operand_pair()
    condition = torch.randn_like(inputs["a"]) > 0
    return make_case(lambda a, b: torch.where(condition, a, b), inputs, targets=condition)


def make_affine_case(sampler: ShapeSampler) -> Case:
    offset = torch.tensor(2.0)
    return make_unary_case(lambda x: torch.add(offset, x, alpha=-1.5), sampler)


def make_dropout_case(sampler: ShapeSampler) -> Case:
    def make_replay(output: Tensor) -> Function:
        zero_fraction = float((output == 0).float().mean())
        if abs(zero_fraction - 0.3) > 3 / output.numel() ** 0.5:  # Over six standard deviations.
            raise ValueError(f"dropout zeroed {zero_fraction:.3f} of the elements, expected 0.3")
        return lambda x: x * (output != 0) / 0.7

    inputs = {"x": sampler.sample_tensor()}
    return Case(inputs, {"": partial(F.dropout, p=0.3)}, make_replay=make_replay)


def make_axis_case(function: Function, axis: int, sampler: ShapeSampler) -> Case:
    return make_case(lambda x: function(x, axis), {"x": sampler.sample_tensor()}, options=[axis])


def make_extremum_case(name: str, axis: int, sampler: ShapeSampler) -> Case:
    """`name` is "max" or "min"."""
    with_indices, without_indices = getattr(torch, name), getattr(torch, f"a{name}")
    implementations: dict[str, Function] = {
        name: lambda x: with_indices(x, axis)[0],
        f"a{name}": lambda x: without_indices(x, axis),
    }
    return Case({"x": sampler.sample_tensor()}, implementations, {"options": [axis]})


def make_slice_case(axis: int, sampler: ShapeSampler) -> Case:
    x = sampler.sample_tensor()
    begin, length = x.shape[axis] // 4, x.shape[axis] // 2
    options = [axis, begin, begin + length]
    return make_case(lambda x: x.narrow(axis, begin, length), {"x": x}, options=options)


def make_index_select_case(axis: int, sampler: ShapeSampler) -> Case:
    x = sampler.sample_tensor()
    indices = torch.randint(x.shape[axis], (x.shape[axis] // 2,))
    return make_case(
        lambda x: x.index_select(axis, indices), {"x": x}, options=[axis], indices=indices
    )


def make_concatenate_case(axis: int, sampler: ShapeSampler) -> Case:
    x = sampler.sample_tensor()
    a, b = (part.contiguous() for part in x.tensor_split([x.shape[axis] // 4], axis))
    return make_case(lambda a, b: torch.cat([a, b], axis), {"a": a, "b": b}, options=[axis])


def make_stack_case(axis: int, sampler: ShapeSampler) -> Case:
    a = sampler.sample_tensor().flatten(0, 1)
    inputs = {"a": a, "b": torch.randn_like(a)}
    return make_case(lambda a, b: torch.stack([a, b], axis), inputs, options=[axis])


def make_gather_case(axis: int, sampler: ShapeSampler) -> Case:
    x = sampler.sample_tensor()
    indices = torch.randint(x.shape[axis], x.narrow(axis, 0, x.shape[axis] // 2).shape)
    return make_case(
        lambda x: x.gather(axis, indices), {"x": x}, options=[axis], index_tensor=indices
    )


def make_distinct_tensor(sampler: ShapeSampler) -> Tensor:
    """A tensor without ties, so that the sort order, and hence the gradient, is unique."""
    x = sampler.sample_tensor()
    return torch.randperm(x.numel()).view_as(x) / x.numel()


def make_topk_case(axis: int, sampler: ShapeSampler) -> Case:
    x = make_distinct_tensor(sampler)
    k = x.shape[axis] // 8
    return make_case(lambda x: x.topk(k, axis).values, {"x": x}, options=[axis, k])


def make_sort_case(axis: int, sampler: ShapeSampler) -> Case:
    inputs = {"x": make_distinct_tensor(sampler)}
    return make_case(lambda x: x.sort(axis).values, inputs, options=[axis])


def pad_axis(x: Tensor, axis: int) -> Tensor:
    """Adds one zero before and two zeros after `axis`."""
    return F.pad(x, [0, 0] * (x.dim() - 1 - axis) + [1, 2])


def make_unsqueeze_case(sampler: ShapeSampler) -> Case:
    return make_case(lambda x: x.unsqueeze(1), {"x": sampler.sample_tensor().flatten(0, 1)})


def make_squeeze_case(sampler: ShapeSampler) -> Case:
    return make_case(lambda x: x.squeeze(1), {"x": sampler.sample_tensor().flatten(0, 1)[:, None]})


def make_reshape_as_case(sampler: ShapeSampler) -> Case:
    x = sampler.sample_tensor()
    other = torch.zeros_like(x).flatten(0, 1)
    return make_case(lambda x: x.reshape_as(other), {"x": x}, targets=other)


def make_attention_case(sampler: ShapeSampler) -> Case:
    """Query, key and value are [heads, length, channels]."""
    head_count = sampler.sample_int((2, 4), (8, 16), (3, 7))
    length = sampler.sample_int((16, 64), (256, 512), (51, 151), step=16)
    shape = head_count, length, sampler.sample_int((16, 32), (64, 64), (19, 45), step=16)
    implementations: dict[str, Function] = {
        "3-D": F.scaled_dot_product_attention,
        # PyTorch's fused CPU kernel requires a batch axis.
        "4-D": lambda *qkv: F.scaled_dot_product_attention(*(x[None] for x in qkv))[0],
    }
    return Case({name: torch.randn(shape) for name in ("query", "key", "value")}, implementations)


def make_layer_norm_case(sampler: ShapeSampler) -> Case:
    x = sampler.sample_tensor()
    return make_case(
        lambda x, weight, bias: F.layer_norm(x, x.shape[-1:], weight, bias),
        make_layer_inputs(x, x.shape[-1]),
    )


def make_select_per_row_case(sampler: ShapeSampler) -> Case:
    """The shapes of a mask head, which selects the logits of each RoI's class."""
    roi_count = sampler.sample_int((8, 32), (128, 256), (33, 99))
    class_count = sampler.sample_int((2, 4), (8, 20), (3, 11))
    x = torch.randn(roi_count, class_count, sampler.sample_int((196, 196), (784, 784), (169, 225)))
    labels, roi_indices = torch.randint(class_count, (roi_count,)), torch.arange(roi_count)
    flat_indices = roi_indices * class_count + labels
    implementations: dict[str, Function] = {
        "indexing": lambda x: x[roi_indices, labels],
        "index_select": lambda x: x.flatten(0, 1).index_select(0, flat_indices),
    }
    return Case({"x": x}, implementations, {"indices": labels})


def make_broadcast_case(sampler: ShapeSampler) -> Case:
    output = sampler.sample_tensor()
    inputs = {"x": output[:, :1].clone()}
    return make_case(lambda x: x.expand(output.shape), inputs, indices=output.shape)


def make_matmul_case(sampler: ShapeSampler) -> Case:
    m, k, n = sampler.sample_matmul_sizes()
    return make_case(torch.matmul, {"a": torch.randn(m, k), "b": torch.randn(k, n)})


def make_linear_case(sampler: ShapeSampler) -> Case:
    row_count, in_features, out_features = sampler.sample_matmul_sizes()
    x = torch.randn(row_count, in_features)
    return make_case(F.linear, make_layer_inputs(x, out_features, in_features))


def make_conv2d_case(
    x: Tensor, out_channels: int, kernel_size: int, stride: int = 1, groups: int = 1
) -> Case:
    padding = kernel_size // 2
    function = partial(F.conv2d, stride=stride, padding=padding, groups=groups)
    inputs = make_layer_inputs(x, out_channels, x.shape[1] // groups, kernel_size, kernel_size)
    return make_case(function, inputs, options=[stride, padding, groups])


def make_dense_conv2d_case(
    kernel_size: int, sampler: ShapeSampler, stride: int = 1, large: Range = (56, 80)
) -> Case:
    x = sampler.sample_images(large)
    return make_conv2d_case(x, sampler.sample_channels(), kernel_size, stride)


def make_depthwise_conv2d_case(sampler: ShapeSampler) -> Case:
    x = sampler.sample_images()
    return make_conv2d_case(x, x.shape[1], 3, groups=x.shape[1])


def make_conv_transpose2d_case(sampler: ShapeSampler) -> Case:
    x, out_channels = sampler.sample_images(large=(28, 40)), sampler.sample_channels()
    inputs = make_layer_inputs(x, x.shape[1], out_channels, 2, 2)
    inputs["bias"] = torch.randn(out_channels)
    return make_case(partial(F.conv_transpose2d, stride=2), inputs, options=[2, 0, 1])


def make_deform_conv2d_case(sampler: ShapeSampler) -> Case:
    x = sampler.sample_images(large=(20, 28))
    inputs = {"x": x, "offsets": add_fraction(torch.randint(-3, 3, (len(x), 18, *x.shape[2:])))}
    inputs |= make_layer_inputs(x, sampler.sample_channels(), x.shape[1], 3, 3)
    return make_case(partial(ops.deform_conv2d, padding=1), inputs)


def make_sample_points_case(sampler: ShapeSampler) -> Case:
    x = sampler.sample_images(large=(28, 40))
    batch_size, _, height, width = x.shape
    anchor_count = sampler.sample_int((8, 32), (400, 800), (51, 201))
    point_count = sampler.sample_int((9, 9), (9, 14), (5, 17))
    shape = batch_size * anchor_count, point_count
    coordinates = [torch.randint(-1, size, shape) for size in (width, height)]
    scale = 2 / torch.tensor([width - 1, height - 1])

    def sample_points(x: Tensor, points: Tensor) -> Tensor:
        grid = points.view(batch_size, anchor_count, point_count, 2) * scale - 1
        return F.grid_sample(x, grid, align_corners=True)

    inputs = {"x": x, "points": add_fraction(torch.stack(coordinates, 2))}
    batch_indices = torch.arange(batch_size).repeat_interleave(anchor_count)
    return make_case(sample_points, inputs, batch_indices=batch_indices)


def make_deform_conv_at_case(sampler: ShapeSampler) -> Case:
    case = make_sample_points_case(sampler)
    x, points = case.inputs.values()
    sample_points = case.implementations[""]
    return make_case(
        lambda x, points, weight, bias: F.conv2d(sample_points(x, points), weight, bias),
        case.inputs
        | make_layer_inputs(x, sampler.sample_channels(), x.shape[1], 1, points.shape[1]),
        **case.constants,
    )


def make_batch_norm_case(sampler: ShapeSampler, training: bool) -> Case:
    x = sampler.sample_images()
    mean, variance = torch.randn(x.shape[1]), torch.rand(x.shape[1]) + 0.5
    return make_case(
        lambda x, weight, bias: F.batch_norm(x, mean, variance, weight, bias, training),
        make_layer_inputs(x, x.shape[1]),
        running_mean=mean,
        running_var=variance,
    )


def make_group_norm_case(sampler: ShapeSampler) -> Case:
    groups = sampler.sample_int((8, 16), (16, 32), (5, 13), step=8)
    x = sampler.sample_images(channels=groups * sampler.sample_int((4, 4), (4, 4), (3, 7)))
    return make_case(
        lambda x, weight, bias: F.group_norm(x, groups, weight, bias),
        make_layer_inputs(x, x.shape[1]),
        options=[groups],
    )


def make_pool_case(function: Function, sampler: ShapeSampler) -> Case:
    inputs = {"x": sampler.sample_images()}
    return make_case(lambda x: function(x, 3, 2, 1), inputs, options=[3, 2, 1])


def make_global_avg_pool_case(sampler: ShapeSampler) -> Case:
    implementations: dict[str, Function] = {
        "mean": lambda x: x.mean((2, 3)),
        "adaptive_avg_pool2d": lambda x: F.adaptive_avg_pool2d(x, 1).flatten(1),
    }
    return Case({"x": sampler.sample_images()}, implementations)


def make_upsample_case(mode: str, sampler: ShapeSampler) -> Case:
    x = sampler.sample_images(large=(28, 40))
    output_size = [2 * size - size % 2 for size in x.shape[2:]]
    function = partial(F.interpolate, size=output_size, mode=mode)
    return make_case(function, {"x": x}, options=output_size)


def make_gather_patches_case(sampler: ShapeSampler) -> Case:
    x = sampler.sample_images()
    batch_size, channels, height, width = x.shape
    cell_count = sampler.sample_int((16, 64), (512, 1024), (101, 301))
    cells = torch.stack([torch.randint(n, (cell_count,)) for n in (batch_size, height, width)], 1)
    indices, in_bounds = get_patch_indices(cells, height, width)
    indices, mask = indices.flatten(), in_bounds[..., None].float()

    def gather_patches(x: Tensor) -> Tensor:
        pixels = x.permute(0, 2, 3, 1).reshape(-1, channels).index_select(0, indices)
        return (pixels.view(cell_count, 3, 3, channels) * mask).permute(0, 3, 1, 2)

    return make_case(gather_patches, {"x": x}, cells=cells)


def make_roi_case(function: Function, sampler: ShapeSampler) -> Case:
    x = sampler.sample_images(large=(32, 48))
    rois = sampler.sample_rois(len(x), 8 * x.shape[2], 8 * x.shape[3])
    return make_case(lambda x: function(x, rois, 7, 1 / 8), {"x": x}, rois=rois, options=[7])


def make_pyramid_roi_align_case(sampler: ShapeSampler) -> Case:
    batch_size, channels = sampler.sample_batch_size(), sampler.sample_channels()
    height, width = (32 * sampler.sample_int((4, 6), (10, 12), (7, 11)) for _ in range(2))
    features = {
        f"p{i}": torch.randn(batch_size, channels, height >> i, width >> i) for i in range(2, 6)
    }
    rois = sampler.sample_rois(batch_size, height, width)
    boxes, image_sizes = list(rois[:, 1:].chunk(batch_size)), [(height, width)] * batch_size
    pooler = ops.MultiScaleRoIAlign(list(features), 7, sampling_ratio=2)
    return make_case(
        lambda *levels: pooler(dict(zip(features, levels, strict=True)), boxes, image_sizes),
        features,
        rois=rois,
    )


def make_cross_entropy_case(sampler: ShapeSampler) -> Case:
    logits = sampler.sample_tensor().flatten(0, 1)
    labels = torch.randint(logits.shape[1], (len(logits),))
    function = partial(F.cross_entropy, target=labels, reduction="none")
    return make_case(function, {"x": logits}, indices=labels)


def make_loss_case(function: Function, sampler: ShapeSampler, binary_targets: bool = False) -> Case:
    x = sampler.sample_tensor()
    targets = (torch.rand_like(x) < 0.1).float() if binary_targets else torch.rand_like(x)
    return make_case(lambda x: function(x, targets, reduction="none"), {"x": x}, targets=targets)


def make_giou_loss_case(sampler: ShapeSampler) -> Case:
    top_left = 100 * torch.rand(2, sampler.sample_int((16, 256), (20000, 40000), (1001, 3001)), 2)
    boxes, targets = torch.cat([top_left, top_left + 10 + 100 * torch.rand_like(top_left)], 2)
    return make_case(
        lambda x: ops.generalized_box_iou_loss(x, targets), {"x": boxes}, targets=targets
    )


AXIS_CASES: dict[str, Callable[[int, ShapeSampler], Case]] = {
    "sum": partial(make_axis_case, torch.sum),
    "mean": partial(make_axis_case, torch.mean),
    "max": partial(make_extremum_case, "max"),
    "min": partial(make_extremum_case, "min"),
    "topk": make_topk_case,
    "sort": make_sort_case,
    "softmax": partial(make_axis_case, torch.softmax),
    "log_softmax": partial(make_axis_case, torch.log_softmax),
    "slice": make_slice_case,
    "index_select": make_index_select_case,
    "concatenate": make_concatenate_case,
    "stack": make_stack_case,
    "gather": make_gather_case,
    "select": partial(make_axis_case, lambda x, axis: x.select(axis, 1)),
    "flip": partial(make_axis_case, Tensor.flip),
    "pad": partial(make_axis_case, pad_axis),
}

# A case's name is the op's name, optionally followed by a comma and a description.
CASES: dict[str, Callable[[ShapeSampler], Case]] = {
    "add": partial(make_binary_case, torch.add),
    "subtract": partial(make_binary_case, torch.sub),
    "multiply": partial(make_binary_case, torch.mul),
    "divide": partial(make_binary_case, torch.div),
    "maximum": partial(make_binary_case, torch.maximum),
    "minimum": partial(make_binary_case, torch.minimum),
    "where": make_where_case,
    "affine": make_affine_case,
    "square": partial(make_unary_case, torch.square),
    "sqrt": partial(make_unary_case, torch.sqrt, positive=True),
    "pow": partial(make_unary_case, lambda x: x**1.7, positive=True),
    "exp": partial(make_unary_case, torch.exp),
    "log": partial(make_unary_case, torch.log, positive=True),
    "abs": partial(make_unary_case, torch.abs),
    "clamp": partial(make_unary_case, lambda x: x.clamp(-1, 0.5)),
    "cast": partial(make_unary_case, Tensor.double),
    "clone": partial(make_unary_case, torch.clone),
    "contiguous, of a transpose": partial(make_unary_case, lambda x: x.mT.contiguous()),
    "relu": partial(make_unary_case, torch.relu),
    "leaky_relu": partial(make_unary_case, lambda x: F.leaky_relu(x, 0.1)),
    "sigmoid": partial(make_unary_case, torch.sigmoid),
    "tanh": partial(make_unary_case, torch.tanh),
    "silu": partial(make_unary_case, F.silu),
    "gelu": partial(make_unary_case, F.gelu),
    "softplus": partial(make_unary_case, F.softplus),
    "dropout": make_dropout_case,
    **{
        f"{op}, {axis_name} axis": partial(factory, axis)
        for op, factory in AXIS_CASES.items()
        for axis_name, axis in (("middle", 1), ("last", 2))
    },
    "reshape, of a transpose": partial(make_unary_case, lambda x: x.mT.reshape(-1, x.shape[1])),
    "reshape_as": make_reshape_as_case,
    "unsqueeze": make_unsqueeze_case,
    "squeeze": make_squeeze_case,
    "permute": partial(make_unary_case, lambda x: x.permute(2, 0, 1)),
    "transpose": partial(make_unary_case, lambda x: x.mT),
    "select_per_row": make_select_per_row_case,
    "broadcast_to": make_broadcast_case,
    "matmul": make_matmul_case,
    "scaled_dot_product_attention": make_attention_case,
    "linear": make_linear_case,
    "conv2d, 3 x 3": partial(make_dense_conv2d_case, 3, large=(40, 56)),
    "conv2d, 3 x 3 at stride 2": partial(make_dense_conv2d_case, 3, stride=2),
    "conv2d, 1 x 1": partial(make_dense_conv2d_case, 1),
    "conv2d, depthwise": make_depthwise_conv2d_case,
    "conv_transpose2d": make_conv_transpose2d_case,
    "deform_conv2d": make_deform_conv2d_case,
    "sample_points": make_sample_points_case,
    "deform_conv_at": make_deform_conv_at_case,
    "batch_norm": partial(make_batch_norm_case, training=True),
    "frozen_norm": partial(make_batch_norm_case, training=False),
    "layer_norm": make_layer_norm_case,
    "group_norm": make_group_norm_case,
    "max_pool2d": partial(make_pool_case, F.max_pool2d),
    "avg_pool2d": partial(make_pool_case, F.avg_pool2d),
    "global_avg_pool": make_global_avg_pool_case,
    "upsample_nearest": partial(make_upsample_case, "nearest"),
    "upsample_bilinear": partial(make_upsample_case, "bilinear"),
    "gather_patches": make_gather_patches_case,
    "roi_align": partial(make_roi_case, partial(ops.roi_align, sampling_ratio=2, aligned=True)),
    "roi_pool": partial(make_roi_case, ops.roi_pool),
    "pyramid_roi_align": make_pyramid_roi_align_case,
    "cross_entropy": make_cross_entropy_case,
    "binary_cross_entropy": partial(make_loss_case, F.binary_cross_entropy_with_logits),
    "focal_loss": partial(make_loss_case, ops.sigmoid_focal_loss, binary_targets=True),
    "focal_confidence_loss": partial(make_loss_case, focal_confidence_loss),
    "mse_loss": partial(make_loss_case, F.mse_loss),
    "l1_loss": partial(make_loss_case, F.l1_loss),
    "smooth_l1_loss": partial(make_loss_case, partial(F.smooth_l1_loss, beta=0.7)),
    "giou_loss": make_giou_loss_case,
}
