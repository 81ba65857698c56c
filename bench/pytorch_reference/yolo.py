"""models/yolo/ in PyTorch."""

import torch
import torch.nn.functional as F
from torch import Tensor
from torchvision.ops import generalized_box_iou_loss

from pytorch_reference.functional import flatten_priors, focal_confidence_loss, make_cell_centers
from pytorch_reference.model import ReferenceModel, Tensors

FIRST_LEVEL = 3
MAX_LOG_DISTANCE = 10


class Yolo(ReferenceModel):
    def conv_block_with_activation(self, layer: str, x: Tensor) -> Tensor:
        negative_slope, x = self.settings["yolo.leak"], self.conv_block(layer, x)
        return F.leaky_relu_(x, negative_slope) if negative_slope else x.relu_()

    def forward(self, pixels: Tensor) -> list[Tensor]:
        """Returns the head's output for each level, finest first."""
        outputs: list[Tensor] = []
        coarser = None
        for i, x in reversed(list(enumerate(self.resnet("backbone", pixels, FIRST_LEVEL)))):
            if coarser is not None:
                route = self.conv_block_with_activation(f"routes.{i}", coarser)
                x = torch.cat([F.interpolate(route, x.shape[2:]), x], 1)
            for k in self.get_layer_indices(f"necks.{i}.{{}}.0"):
                x = self.conv_block_with_activation(f"necks.{i}.{k}", x)
            branch = self.conv_block_with_activation(f"branches.{i}", x)
            outputs.insert(0, self.conv(f"outputs.{i}", branch))
            coarser = x
        return outputs

    def make_priors(self, outputs: list[Tensor]) -> Tensor:
        """[2, priors, 4]: each prior's center as x, y, x, y, and its signed stride per box edge."""
        levels = []
        for level, x in enumerate(outputs, FIRST_LEVEL):
            centers = make_cell_centers(x, 2**level).repeat(1, 2)
            strides = 2**level * torch.tensor([-1.0, -1, 1, 1]).expand_as(centers)
            levels.append(torch.stack([centers, strides]))
        return torch.cat(levels, 1).repeat_interleave(self.settings["yolo.slots"], 1)

    def compute_losses(self, pixels: Tensor) -> Tensors:
        outputs = self.forward(pixels)
        class_count = outputs[0].shape[1] // self.settings["yolo.slots"] - 5
        predictions = flatten_priors(outputs, 5 + class_count)
        log_distances, objectness_logits, class_logits = predictions.split([4, 1, class_count], 2)
        centers, strides = self.get_cached("priors", lambda: self.make_priors(outputs))
        boxes = centers + strides * log_distances.clamp(-MAX_LOG_DISTANCE, MAX_LOG_DISTANCE).exp()

        targets = self.targets
        indices = self.get_cached("indices", targets["positive_indices"].long)
        box_loss = generalized_box_iou_loss(boxes.flatten(0, 1)[indices], targets["boxes"])
        objectness_loss = focal_confidence_loss(objectness_logits, targets["objectness"])
        class_loss = F.binary_cross_entropy_with_logits(
            class_logits.flatten(0, 1)[indices],
            targets["classes"],
            targets["class_weights"],
            reduction="sum",
        )
        losses = {
            "box": self.settings["yolo.box_gain"] * (targets["box_weights"] * box_loss).sum(),
            "confidence": (targets["objectness_weights"] * objectness_loss).sum(),
            "class": class_loss,
        }
        return {name: loss / len(pixels) for name, loss in losses.items()}
