"""The reference workload in PyTorch: the R-CNNs that `--preset torchvision` reproduces."""

import json
from pathlib import Path

import torch
from PIL import Image
from pycocotools import mask as mask_utils
from safetensors.torch import load_file
from torch import Tensor
from torchvision.models.detection import FasterRCNN, MaskRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone
from torchvision.transforms import functional as image_ops

Target = dict[str, Tensor]

# The faster memory format depends on the CPU and the workload.
MEMORY_FORMATS = {"channels last": torch.channels_last, "contiguous": torch.contiguous_format}
# The optimizer computes the full update, but the next step still has the same workload.
NEGLIGIBLE_LEARNING_RATE = 1e-9


def make_sgd(model: torch.nn.Module, lr: float) -> torch.optim.SGD:
    return torch.optim.SGD(model.parameters(), lr, momentum=0.9, weight_decay=1e-4, fused=True)


def load_reference_model(name: str, class_count: int, image_size: int, weights: Path) -> FasterRCNN:
    """torchvision's model with a Falconet model's weights. Inputs are normalized square images."""
    backbone = resnet_fpn_backbone(
        backbone_name="resnet18", weights=None, norm_layer=torch.nn.BatchNorm2d, trainable_layers=5
    )
    anchor_sizes = [(size,) for size in (16, 32, 64, 128, 256)]
    model = (MaskRCNN if name == "mask-rcnn" else FasterRCNN)(
        backbone,
        num_classes=1 + class_count,
        min_size=image_size,
        max_size=image_size,
        image_mean=[0.0] * 3,
        image_std=[1.0] * 3,
        rpn_anchor_generator=AnchorGenerator(anchor_sizes, [(0.5, 1.0, 2.0)] * len(anchor_sizes)),
        rpn_pre_nms_top_n_train=1000,
        rpn_post_nms_top_n_train=500,
        rpn_pre_nms_top_n_test=1000,
        rpn_post_nms_top_n_test=300,
        box_batch_size_per_image=128,
    )
    model.load_state_dict(load_file(weights), strict=True)
    return model


class CocoDataset:
    """A COCO file with RLE masks. Each image is resized, padded to a square and cached."""

    def __init__(self, path: Path, image_size: int) -> None:
        self.directory = path.parent
        self.image_size = image_size
        self.coco = json.loads(path.read_text())
        self.labels = {c["id"]: 1 + i for i, c in enumerate(self.coco["categories"])}
        self.cache: dict[int, tuple[Tensor, Target]] = {}

    def __len__(self) -> int:
        return len(self.coco["images"])

    def __getitem__(self, index: int) -> tuple[Tensor, Target]:
        if index not in self.cache:
            self.cache[index] = self.load_sample(index)
        return self.cache[index]

    def load_sample(self, index: int) -> tuple[Tensor, Target]:
        record = self.coco["images"][index]
        annotations = [a for a in self.coco["annotations"] if a["image_id"] == record["id"]]
        scale = self.image_size / max(record["width"], record["height"])
        height, width = round(record["height"] * scale), round(record["width"] * scale)
        padding = [0, 0, self.image_size - width, self.image_size - height]

        image = Image.open(self.directory / record["file_name"]).convert("RGB")
        pixels = image_ops.to_tensor(image_ops.resize(image, [height, width]))
        pixels = image_ops.normalize(pixels, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
        masks = torch.stack(
            [torch.from_numpy(mask_utils.decode(a["segmentation"])) for a in annotations]
        )
        masks = image_ops.resize(masks, [height, width], image_ops.InterpolationMode.NEAREST)
        boxes = torch.tensor([a["bbox"] for a in annotations]) * scale
        boxes[:, 2:] += boxes[:, :2]
        return image_ops.pad(pixels, padding), {
            "boxes": boxes,
            "labels": torch.tensor([self.labels[a["category_id"]] for a in annotations]),
            "masks": image_ops.pad(masks, padding),
        }


def flip_horizontally(pixels: Tensor, target: Target) -> tuple[Tensor, Target]:
    boxes = target["boxes"].clone()
    boxes[:, [0, 2]] = pixels.shape[-1] - boxes[:, [2, 0]]
    return pixels.flip(-1), {**target, "boxes": boxes, "masks": target["masks"].flip(-1)}
