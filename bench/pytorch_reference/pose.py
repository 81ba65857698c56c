"""The pose network of models/pointset/ in PyTorch."""

from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from model_files import read_categories
from torch import Tensor

from pytorch_reference.functional import flatten_pixels, make_level_table
from pytorch_reference.model import Tensors
from pytorch_reference.pointset import RetinaModel

EXTREMITY_NAMES = ["nose", "head", "elbow", "wrist", "knee", "ankle"]


@dataclass
class AnchorInputs:
    """The inputs of a stage's layers. Each bilinear sample is a weighted sum of four rows of
    flatten_pixels(), so one embedding_bag call samples all levels and images."""

    pixel_indices: Tensor  # [anchors x sampling points, 4]
    pixel_weights: Tensor  # [anchors x sampling points, 4]
    shape_encodings: Tensor  # [anchors, 2 x keypoints + 1]


class PointSetPoseNet(RetinaModel):
    def get_sampled_keypoints(self, stage: int) -> list[int]:
        """The indices of the keypoints at which a stage samples its features."""
        names = read_categories(self.model_file)[0]["skeleton"]["names"]
        mode = self.settings["refine.taps" if stage else "pose.taps"]
        if mode == "centre":
            raise NotImplementedError("the reference model does not support taps=centre")
        extremities = [
            i for i, name in enumerate(names) if any(x in name.lower() for x in EXTREMITY_NAMES)
        ]
        use_extremities = mode == "limbs" and 2 * len(extremities) >= len(names)
        return extremities if use_extremities else list(range(len(names)))

    def make_anchor_inputs(
        self, stage: int, features: list[Tensor], positives_only: bool
    ) -> AnchorInputs:
        rows = (
            self.targets[f"stage{stage}_positive_indices"].long() if positives_only else slice(None)
        )
        levels, batch_indices, centers, sizes, keypoints = (
            self.targets[f"stage{stage}_anchor_{name}"][rows]
            for name in ("levels", "batch_indices", "centers", "sizes", "keypoints")
        )
        strides, sizes = 2.0 ** (self.first_level + levels[:, None]), sizes.view(-1, 1)
        points = (
            keypoints[:, self.get_sampled_keypoints(stage), None] / strides[..., None, None] - 0.5
        )
        corners = points.floor() + torch.tensor([[0, 0], [1, 0], [0, 1], [1, 1]])
        column, row = corners.long().unbind(3)
        offset, height, width = make_level_table(features)[levels.long()].t()[..., None, None]
        in_bounds = (row >= 0) & (row < height) & (column >= 0) & (column < width)
        image = batch_indices.long()[:, None, None]
        indices = (offset + (image * height + row) * width + column) * in_bounds
        weights = (1 - (points - corners).abs()).prod(3) * in_bounds
        normalized_keypoints = 4 * (keypoints - centers).flatten(1) / sizes
        encodings = torch.cat([normalized_keypoints, (sizes / strides / 5).log()], 1)
        return AnchorInputs(indices.flatten(0, 1), weights.flatten(0, 1), encodings)

    def run_branch(self, stage: int, branch: str, features: list[Tensor], pixels: Tensor) -> Tensor:
        """The "class" branch runs on all anchors, the "shape" branch on the positives.
        `pixels` is flatten_pixels(features)."""
        name = f"stages.{stage}.{branch}"
        inputs = self.get_cached(
            name, partial(self.make_anchor_inputs, stage, features, branch == "shape")
        )
        weight, bias = self.get_weight_and_bias(f"{name}.deformable")
        weight = weight.unflatten(1, (pixels.shape[1], -1)).mT.flatten(1)
        samples = F.embedding_bag(
            inputs.pixel_indices, pixels, mode="sum", per_sample_weights=inputs.pixel_weights
        )
        x = F.linear(samples.view(len(inputs.shape_encodings), -1), weight, bias)
        x = x + self.linear(f"{name}.shape", inputs.shape_encodings)
        return self.linear(f"{name}.output", x.relu_())

    def compute_losses(self, pixels: Tensor) -> Tensors:
        self.unused_weights.discard("mean_poses")  # The anchors in the targets derive from it.
        pyramid = self.extract_pyramid(pixels)
        features = self.run_tower("shape_tower", pyramid)
        class_pixels = flatten_pixels(self.run_tower("class_tower", pyramid))
        shape_pixels = flatten_pixels(features)

        losses = {}
        for stage in self.get_layer_indices("stages.{}.class.output"):
            logits = self.run_branch(stage, "class", features, class_pixels)
            offsets = self.run_branch(stage, "shape", features, shape_pixels)
            suffix = f"_{stage + 1}" if stage else ""
            losses["class" + suffix] = self.compute_class_loss(f"stage{stage}_class", logits)
            name = f"stage{stage}_keypoint"
            coordinate_count = self.get_cached(name, self.targets[f"{name}_weights"].sum)
            loss = self.compute_offset_loss(name, offsets) / coordinate_count
            losses["joints" + suffix] = self.settings["pose.gain"] * loss

        if self.has_layer("joint_maps"):
            indices = self.get_cached("heatmap_indices", self.targets["heatmap_indices"].long)
            logits = self.conv("joint_maps", features[0]).flatten(2).flatten(0, 1)
            logits = logits.index_select(0, indices) + self.targets["heatmap_log_priors"]
            loss = F.cross_entropy(logits, self.targets["heatmaps"])
            losses["joint_maps"] = self.settings["maps.gain"] * loss
        return losses
