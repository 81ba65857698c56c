"""Compares a model of the torchvision preset with torchvision: losses, gradients and detections.

Both use the same weights, pixels, sampled anchors and sampled RoIs. torchvision matches those to
the ground truth and computes all targets itself.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import torch
from checks import Checks, compute_relative_error
from driver_client import Tensors, build_driver, run_driver
from model_files import read_categories, read_settings
from peer import Target, load_reference_model
from safetensors.torch import load_file
from torch import Tensor
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.image_list import ImageList

LOSS_NAMES = {
    "loss_objectness": "rpn_objectness",
    "loss_rpn_box_reg": "rpn_box",
    "loss_classifier": "class",
    "loss_box_reg": "box",
    "loss_mask": "mask",
}
RPN_STRIDES = (4, 8, 16, 32, 64)
ANCHORS_PER_CELL = 3


def run_model(
    model: FasterRCNN, pixels: Tensor, targets: list[Target] | None
) -> tuple[list[Target], Tensors]:
    """Returns detections and losses. Skips `model.transform`, since the pixels are preprocessed."""
    images = ImageList(pixels, [tuple(pixels.shape[2:])] * len(pixels))
    features = model.backbone(pixels)
    proposals, rpn_losses = model.rpn(images, features, targets)
    detections, roi_losses = model.roi_heads(features, proposals, images.image_sizes, targets)
    return detections, rpn_losses | roi_losses


def use_falconet_samples(model: FasterRCNN, falconet: Tensors) -> None:
    """Replaces torchvision's random samplers with the anchors and RoIs that Falconet sampled."""
    batch_size, image_size = falconet["pixels"].shape[:2]
    grid_sizes = torch.tensor([-(-image_size // stride) for stride in RPN_STRIDES])
    anchor_counts = ANCHORS_PER_CELL * grid_sizes**2
    level_offsets = anchor_counts.cumsum(0) - anchor_counts
    level, image, row, column, prior = falconet["targets/anchors"].T
    is_sampled = torch.zeros(batch_size, int(anchor_counts.sum()), dtype=torch.bool)
    cell = row * grid_sizes[level] + column
    is_sampled[image, level_offsets[level] + ANCHORS_PER_CELL * cell + prior] = True

    model.rpn.fg_bg_sampler = lambda labels: (
        [(x >= 1) & is_sampled[i] for i, x in enumerate(labels)],
        [(x == 0) & is_sampled[i] for i, x in enumerate(labels)],
    )
    rois = falconet["targets/rois"]
    model.roi_heads.add_gt_proposals = lambda *_: [
        rois[rois[:, 0] == i, 1:] for i in range(batch_size)
    ]
    model.roi_heads.fg_bg_sampler = lambda labels: (
        [x >= 1 for x in labels],
        [x == 0 for x in labels],
    )
    # torchvision's objectness labels are always float32, which would round the float64 loss.
    compute_loss = model.rpn.compute_loss
    model.rpn.compute_loss = lambda logits, deltas, labels, targets: compute_loss(
        logits, deltas, [x.double() for x in labels], targets
    )


def compare_training(model: FasterRCNN, falconet: Tensors, checks: Checks) -> None:
    targets = []
    for image in range(len(falconet["pixels"])):
        is_in_image = falconet["gt_objects"][:, 0] == image
        rows = falconet["gt_objects"][is_in_image]
        targets.append({"boxes": rows[:, 2:], "labels": 1 + rows[:, 1].long()})
        if len(falconet["gt_masks"]):
            targets[-1]["masks"] = falconet["gt_masks"][is_in_image]
    use_falconet_samples(model, falconet)
    pixels = falconet["pixels"].permute(0, 3, 1, 2).double()
    _, losses = run_model(model.double().train(), pixels, targets)
    sum(losses.values(), torch.zeros(())).backward()

    for dtype, tolerance in (("float64", 1e-6), ("float32", 1e-3)):
        for key, loss in losses.items():
            name = LOSS_NAMES[key]
            error = compute_relative_error(falconet[f"{dtype}/loss/{name}"], loss.detach())
            checks.check_error(f"{dtype} {name} loss", error, tolerance)

    errors, cosine_distances = [], []
    for name, parameter in model.named_parameters():
        expected = parameter.grad
        errors.append(compute_relative_error(falconet[f"float64/gradient/{name}"], expected))
        actual = falconet[f"float32/gradient/{name}"].double().flatten()
        if expected.any() or actual.any():
            cosine_distances.append(
                1 - torch.cosine_similarity(actual, expected.flatten(), 0, 1e-300)
            )
    max_error = float(torch.tensor(errors).max())
    checks.check_error(f"float64, maximum error of {len(errors)} gradients", max_error, 1e-6)
    max_distance = float(torch.stack(cosine_distances).max())
    checks.check_error("float32, maximum cosine distance of a gradient", max_distance, 1e-3)


def compare_detections(model: FasterRCNN, falconet: Tensors, checks: Checks) -> None:
    with torch.no_grad():
        outputs, _ = run_model(model.eval(), falconet["pixels"].permute(0, 3, 1, 2), None)
    rows = falconet["detections"]
    count = sum(len(output["scores"]) for output in outputs)
    if count == 0 or count != len(rows):
        sys.exit(f"FAILED: torchvision has {count} detections and Falconet has {len(rows)}")

    # Nearly tied scores can sort in either order, so detections are matched by their boxes.
    matches = []
    for image, output in enumerate(outputs):
        distances = torch.cdist(output["boxes"].double(), rows[:, 3:])
        is_excluded = (rows[:, 0] != image) | (rows[:, 1] + 1 != output["labels"][:, None])
        matches.append(distances.masked_fill(is_excluded, torch.inf).argmin(1))
    order = torch.cat(matches)
    fields = {"scores": rows[order, 2], "boxes": rows[order, 3:]}
    if len(falconet["pred_masks"]):
        fields["masks"] = falconet["pred_masks"].reshape(-1, 1, 28, 28)[order]
    for field, actual in fields.items():
        error = compute_relative_error(actual, torch.cat([output[field] for output in outputs]))
        checks.check_error(f"float32 {field} of {count} detections", error, 1e-3)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a model file of the torchvision preset")
    parser.add_argument("data", type=Path, help="a dataset with the model's classes, and no crowds")
    parser.add_argument("--images", type=int, default=2, help="batch size")
    args = parser.parse_args()

    build_driver()
    with tempfile.TemporaryDirectory() as directory:
        output_file = Path(directory) / "falconet.safetensors"
        run_driver("rcnn", args.model, args.data, args.images, output_file)
        falconet = {name: tensor.clone() for name, tensor in load_file(output_file).items()}
    settings, class_count = read_settings(args.model), len(read_categories(args.model))
    model = load_reference_model(settings["model"], class_count, settings["input.size"], args.model)

    checks = Checks()
    compare_detections(model, falconet, checks)
    compare_training(model, falconet, checks)
    return checks.exit_status


if __name__ == "__main__":
    sys.exit(main())
