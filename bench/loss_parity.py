"""Compares the one-stage losses with PyTorch versions of their formulas, on random input."""

import sys
from collections import Counter

import torch
from checks import Checks, compute_relative_error
from driver_client import build_driver, run_driver_on_tensors
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot
from torchvision.ops import box_iou, generalized_box_iou_loss, sigmoid_focal_loss

IMAGE_SIZE, BATCH_SIZE, CLASS_COUNT, PRIORS_PER_CELL = 160, 3, 4, 3
STRIDES = (8, 16, 32)


def binary_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits, targets, reduction="none")


def compute_yolo_level_loss(outputs: Tensor, objects: Tensor, stride: int) -> Tensor:
    """The box, confidence and class losses of one image at one pyramid level.

    outputs: [H, W, priors per cell, 5 + classes]
    objects: rows of batch index, label, weight, x1, y1, x2, y2
    """
    coordinates = (torch.arange(len(outputs)) + 0.5) * stride
    centers = torch.stack(torch.meshgrid(coordinates, coordinates, indexing="xy"), -1)[:, :, None]
    distances = outputs[..., :4].exp() * stride
    boxes = torch.cat([centers - distances[..., :2], centers + distances[..., 2:]], -1)

    matched_indices = torch.full(outputs.shape[:3], -1)
    objects_per_cell: Counter[tuple[int, int]] = Counter()
    for i, box in enumerate(objects[:, 3:]):
        x, y = ((box[:2] + box[2:]) / 2 / stride).long().tolist()
        rank = objects_per_cell[y, x]
        matched_indices[y, x, rank % PRIORS_PER_CELL if rank else slice(None)] = i
        objects_per_cell[y, x] += 1
    positive = matched_indices >= 0
    matched_objects = objects[matched_indices[positive]]
    labels, instance_weights = matched_objects[:, 1].long(), matched_objects[:, 2]
    gt_boxes = matched_objects[:, 3:]

    size_weight = 2 - (gt_boxes[:, 2:] - gt_boxes[:, :2]).prod(1) / IMAGE_SIZE**2
    box = instance_weights * size_weight * generalized_box_iou_loss(boxes[positive], gt_boxes)
    is_background = (box_iou(boxes.reshape(-1, 4), objects[:, 3:]) < 0.5).all(1)
    weight = is_background.view_as(matched_indices).double()
    weight[positive] = instance_weights
    target = positive.double()
    focal_weight = (target - outputs[..., 4].sigmoid()) ** 2
    confidence = weight * focal_weight * binary_cross_entropy(outputs[..., 4], target)
    smoothed_labels = 0.99 * one_hot(labels, CLASS_COUNT).double() + 0.01 / CLASS_COUNT
    class_loss = instance_weights[:, None] * binary_cross_entropy(
        outputs[positive][:, 5:], smoothed_labels
    )
    return torch.stack([box.sum(), confidence.sum(), class_loss.sum()])


def check_yolo(checks: Checks) -> None:
    object_count = 150  # Enough for some objects to share a cell.
    centers = 30 + 100 * torch.rand(object_count, 2)
    half_sizes = 3 + 70 * torch.rand(object_count, 2) ** 2
    columns = [torch.randint(high, (object_count, 1)) for high in (BATCH_SIZE, CLASS_COUNT)]
    boxes = torch.cat([centers - half_sizes, centers + half_sizes], 1).clamp(0, IMAGE_SIZE)
    objects = torch.cat([*columns, torch.rand(object_count, 1), boxes], 1)
    prior_counts = [PRIORS_PER_CELL * (IMAGE_SIZE // stride) ** 2 for stride in STRIDES]
    outputs = torch.randn(BATCH_SIZE, sum(prior_counts), 5 + CLASS_COUNT)
    actual = run_driver_on_tensors(
        {"outputs": outputs, "objects": objects}, "yolo_loss", IMAGE_SIZE
    )

    outputs, objects = outputs.double().requires_grad_(), objects.double()
    sizes = (objects[:, 5:] - objects[:, 3:5]).prod(1).sqrt()
    levels = (sizes > 30).long() + (sizes > 90).long()
    terms = torch.zeros(3).double()
    for image in range(BATCH_SIZE):
        level_outputs = outputs[image].split(prior_counts)
        for level, stride in enumerate(STRIDES):
            level_objects = objects[(objects[:, 0] == image) & (levels == level)]
            grid_size = IMAGE_SIZE // stride
            cells = level_outputs[level].view(grid_size, grid_size, PRIORS_PER_CELL, -1)
            terms = terms + compute_yolo_level_loss(cells, level_objects, stride) / BATCH_SIZE
    for name, term in zip(("box", "confidence", "class"), terms.detach(), strict=True):
        checks.check_error(f"YOLO, {name} loss", compute_relative_error(actual[name], term), 1e-6)
    (gradient,) = torch.autograd.grad(terms.sum(), outputs)
    checks.check_error("YOLO, gradient", compute_relative_error(actual["gradient"], gradient), 1e-6)


def check_pointset(checks: Checks) -> None:
    logits, labels = 3 * torch.randn(500, CLASS_COUNT), torch.randint(-2, CLASS_COUNT, (500,))
    start, end = 100 * torch.rand(2, 300, 2)
    normalizer = 9 + torch.rand(300, 2)
    valid, offsets = torch.rand(300, 1).round(), torch.randn(300, 2)
    inputs = {"logits": logits, "labels": labels.float(), "offsets": offsets}
    actual = run_driver_on_tensors(
        inputs | {"points": torch.cat([start, end, normalizer, valid], 1)}, "pointset_loss"
    )

    targets = (labels[:, None] == torch.arange(CLASS_COUNT)).double()
    focal = sigmoid_focal_loss(logits.double(), targets)[labels != -2].sum() / targets.sum()
    checks.check_error(
        "PointSetNet, class loss", compute_relative_error(actual["class"], focal), 1e-6
    )
    l1 = (valid * (offsets - (end.double() - start) / normalizer).abs()).sum()
    checks.check_error(
        "PointSetNet, offset loss", compute_relative_error(actual["offsets"], l1), 1e-6
    )


def main() -> int:
    build_driver()
    torch.manual_seed(0)
    checks = Checks()
    check_yolo(checks)
    check_pointset(checks)
    return checks.exit_status


if __name__ == "__main__":
    sys.exit(main())
