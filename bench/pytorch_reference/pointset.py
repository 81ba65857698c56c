"""The feature pyramid, the towers and the box and mask network of models/pointset/ in PyTorch."""

import torch
import torch.nn.functional as F
from torch import Tensor
from torchvision.ops import roi_align, sigmoid_focal_loss

from pytorch_reference.functional import (
    flatten_pixels,
    flatten_priors,
    get_patch_indices,
    make_level_table,
)
from pytorch_reference.model import ReferenceModel, Tensors


class RetinaModel(ReferenceModel):
    """The RetinaNet-style layers and losses that PointSetNet and PointSetPoseNet share."""

    @property
    def first_level(self) -> int:
        return self.settings["backbone.first_level"]

    def extract_pyramid(self, pixels: Tensor) -> list[Tensor]:
        features = self.resnet("backbone.body", pixels, self.first_level)
        top_down = None
        for i in reversed(list(self.get_layer_indices("backbone.fpn.inner_blocks.{}.0"))):
            x = self.conv_block(f"backbone.fpn.inner_blocks.{i}", features[i])
            top_down = x if top_down is None else x + F.interpolate(top_down, x.shape[2:])
            features[i] = self.conv_block(f"backbone.fpn.layer_blocks.{i}", top_down)
        for i in self.get_layer_indices("backbone.extra.{}"):
            x = features[-1].relu() if i else features[-1]
            features.append(self.conv(f"backbone.extra.{i}", x, 2))
        return features

    def run_tower(self, name: str, features: list[Tensor]) -> list[Tensor]:
        for i in self.get_layer_indices(name + ".{}.0"):
            features = [self.conv_block(f"{name}.{i}", x).relu_() for x in features]
        return features

    def compute_class_loss(self, name: str, logits: Tensor) -> Tensor:
        """The focal loss of `logits` [anchors, classes] for the sparse targets named NAME_*."""
        indices = self.targets[f"{name}_positive_indices"].long()

        def make_labels() -> Tensor:
            one_hot = logits.new_zeros(logits.shape)
            one_hot[indices, self.targets[f"{name}_positive_labels"].long()] = 1
            return one_hot

        def make_weights() -> Tensor:
            is_used = self.targets[f"{name}_negative_weights"].index_fill(0, indices, 1)
            return is_used[:, None] / max(len(indices), 1)

        labels = self.get_cached(f"{name}_labels", make_labels)
        weights = self.get_cached(f"{name}_weights", make_weights)
        return (weights * sigmoid_focal_loss(logits, labels)).sum()

    def compute_offset_loss(self, name: str, offsets: Tensor) -> Tensor:
        """The summed L1 loss of `offsets` for the targets NAME_offsets and NAME_weights."""
        gt_offsets = self.targets[f"{name}_offsets"]
        errors = F.l1_loss(offsets.reshape_as(gt_offsets), gt_offsets, reduction="none")
        return (self.targets[f"{name}_weights"] * errors).sum()


class PointSetNet(RetinaModel):
    def locate_positives(self, features: list[Tensor], anchors_per_cell: int) -> list[Tensor]:
        """Returns, for each positive: the indices of its cell's 3 x 3 patch in flatten_pixels(),
        the patch's in-bounds mask, and its index among all anchors of the positives' cells."""
        batch_indices = self.targets["positive_batch_indices"].long()
        anchor_indices = self.targets["positive_anchor_indices"].long()
        level_table = make_level_table(features)
        first_cells = level_table[:, 0] // len(features[0])
        level = torch.bucketize(anchor_indices // anchors_per_cell, first_cells, right=True) - 1
        cell = anchor_indices // anchors_per_cell - first_cells[level]
        offset, height, width = level_table[level].t()
        cells = torch.stack([batch_indices, cell // width, cell % width], 1)
        indices, in_bounds = get_patch_indices(cells, height[:, None, None], width[:, None, None])
        rows = torch.arange(len(cells)) * anchors_per_cell + anchor_indices % anchors_per_cell
        return [(offset[:, None, None] + indices).flatten(), in_bounds[..., None].float(), rows]

    def compute_losses(self, pixels: Tensor) -> Tensors:
        features = self.extract_pyramid(pixels)
        anchors_per_cell = len(self.settings["anchors.sides"]) * len(
            self.settings["anchors.ratios"]
        )
        outputs = [self.conv("class_output", x) for x in self.run_tower("class_tower", features)]
        logits = flatten_priors(outputs, outputs[0].shape[1] // anchors_per_cell).flatten(0, 1)
        losses = {"class": self.compute_class_loss("class", logits)}

        # As in Falconet, each regression head's last convolution runs only at the positives' cells.
        patch_indices, patch_mask, rows = self.get_cached(
            "positives", lambda: self.locate_positives(features, anchors_per_cell)
        )
        for head, loss_weight in (("box", 1), ("shape", self.settings["shape.gain"])):
            if not self.has_layer(f"{head}.output"):
                continue
            weight, bias = self.get_weight_and_bias(f"{head}.output")
            tower_pixels = flatten_pixels(self.run_tower(f"{head}.tower", features))
            patches = (
                tower_pixels.index_select(0, patch_indices).view(len(rows), 3, 3, -1) * patch_mask
            )
            cell_offsets = F.linear(patches.flatten(1), weight.permute(0, 2, 3, 1).flatten(1), bias)
            offsets = cell_offsets.view(len(rows) * anchors_per_cell, -1).index_select(0, rows)
            losses[head] = loss_weight * self.compute_offset_loss(head, offsets) / len(rows)
        if self.has_layer("contour.output"):
            losses["shape"] = self.settings["shape.gain"] * self.compute_contour_loss(features[0])
        return losses

    def make_contour_rois(self, grid_size: int) -> Tensor:
        """The contour anchors, expanded by half a bin so that the outer bins lie on their edges."""
        boxes = self.targets["contour_anchors"]
        margin = (boxes[:, 2:] - boxes[:, :2]) / (2 * (grid_size - 1))
        batch_indices = self.targets["contour_batch_indices"][:, None]
        return torch.cat([batch_indices, boxes[:, :2] - margin, boxes[:, 2:] + margin], 1)

    def compute_contour_loss(self, feature_map: Tensor) -> Tensor:
        grid_size = self.settings["shape.points"] // 4 + 1
        rois = self.get_cached("contour_rois", lambda: self.make_contour_rois(grid_size))
        x = roi_align(feature_map, rois, grid_size, 2.0**-self.first_level, 1, aligned=True)
        for i in self.get_layer_indices("contour.layers.{}.0"):
            x = self.conv_block(f"contour.layers.{i}", x).relu_()
        logits = self.conv("contour.output", x)

        # Offsets are soft-argmaxes: along a column or row for an edge, over the grid for a corner.
        positions = torch.linspace(0, 1, grid_size)
        top, bottom = (positions @ logits[:, :2].softmax(2)).unbind(1)
        right, left = (logits[:, 2:4].softmax(3) @ positions).unbind(1)
        heatmaps = logits[:, 4:].flatten(2).softmax(2).view(-1, 4, grid_size, grid_size)
        corners = torch.stack([heatmaps.sum(2) @ positions, heatmaps.sum(3) @ positions], 2)
        corner_offsets = corners - torch.tensor([[0, 0], [1, 0], [1, 1], [0, 1]])
        zeros = torch.zeros_like(top)
        edge_offsets = [
            (zeros, top),
            (right - 1, zeros),
            (zeros, bottom.flip(1) - 1),
            (left.flip(1), zeros),
        ]
        offsets = []
        for edge, xy in enumerate(edge_offsets):
            offsets += [corner_offsets[:, edge, None], torch.stack(xy, 2)[:, 1:-1]]
        return self.compute_offset_loss("shape", torch.cat(offsets, 1)) / len(rois)
