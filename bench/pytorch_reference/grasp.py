"""models/grasp/ in PyTorch."""

import torch
import torch.nn.functional as F
from torch import Tensor

from pytorch_reference.functional import flatten_priors
from pytorch_reference.model import ReferenceModel, Tensors


class GraspNet(ReferenceModel):
    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the logits [N, priors] and the grasp deltas [N, priors, 5]."""
        first_level = self.settings["backbone.first_level"]
        features = []
        for i, images in enumerate(pixels.split(3, 1)):
            finest, *coarser = self.resnet(f"streams.{i}", images, first_level)
            upsampled = (F.interpolate(x, finest.shape[2:], mode="bilinear") for x in coarser)
            features += [finest, *upsampled]
        x = self.conv_block("head.0", torch.cat(features, 1)).relu_()
        x = self.conv("head.2", self.conv_block("head.1", x).relu_())
        logits, centers, sizes_and_angles = flatten_priors([x], 6).split([1, 2, 3], 2)
        radius = self.settings["grasp.reach"]
        return logits[..., 0], torch.cat([radius * (centers / radius).tanh(), sizes_and_angles], 2)

    def compute_losses(self, pixels: Tensor) -> Tensors:
        logits, deltas = self.forward(pixels)
        indices = self.get_cached("indices", self.targets["positive_indices"].long)
        confidences = self.targets["confidences"].view_as(logits)
        confidence_loss = F.binary_cross_entropy_with_logits(logits, confidences, reduction="sum")
        rectangle_loss = F.smooth_l1_loss(
            deltas.flatten(0, 1)[indices], self.targets["deltas"], reduction="sum", beta=1 / 9
        )
        normalizer = max(len(indices), 1)
        losses = {
            "confidence": confidence_loss / normalizer,
            "rectangle": rectangle_loss / normalizer,
        }
        if loss_weight := self.settings["grasp.ranking_weight"]:
            success_probability = (logits.softmax(1) * confidences).sum(1)
            has_grasps = confidences.sum(1) > 0
            losses["ranking"] = (
                -loss_weight * (has_grasps * (success_probability + 1e-8).log()).mean()
            )
        return losses
