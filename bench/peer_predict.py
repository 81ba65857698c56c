"""`falconet predict` as a torchvision script: EXPORTED_MODEL IMAGE OUTPUT_DIRECTORY MIN_SCORE."""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from model_files import read_metadata
from PIL import Image
from pycocotools import mask as mask_utils
from safetensors.torch import load_file
from torchvision.models import detection
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone
from torchvision.transforms.functional import pil_to_tensor, to_pil_image
from torchvision.utils import draw_bounding_boxes, draw_segmentation_masks


def load_exported_model(model_file: Path, **overrides: object) -> detection.FasterRCNN:
    """Loads a file that `falconet export --to torchvision` wrote."""
    config = json.loads(read_metadata(model_file)["torchvision"])
    model = getattr(detection, config["class"])(
        resnet_fpn_backbone(backbone_name=config["backbone"], weights=None),
        rpn_anchor_generator=AnchorGenerator(**config["anchors"]),
        **(config["arguments"] | overrides),
    )
    model.load_state_dict(load_file(model_file), strict=True)
    return model.eval()


def main() -> None:
    model_file, image, output_directory = map(Path, sys.argv[1:4])
    model = load_exported_model(model_file, box_score_thresh=float(sys.argv[4]))
    pixels = pil_to_tensor(Image.open(image).convert("RGB"))
    with torch.inference_mode():
        [detections] = model([pixels / 255])

    masks = detections["masks"][:, 0] >= 0.5
    rows = []
    for i, (x1, y1, x2, y2) in enumerate(detections["boxes"].tolist()):
        encoded_mask = mask_utils.encode(np.asfortranarray(masks[i].numpy()))
        rows.append(
            {
                "file_name": image.name,
                "category_id": int(detections["labels"][i]),
                "score": float(detections["scores"][i]),
                "bbox": [x1, y1, x2 - x1, y2 - y1],
                "segmentation": encoded_mask | {"counts": encoded_mask["counts"].decode()},
            }
        )
    if rows:
        captions = [f"{row['category_id']} {row['score']:.2f}" for row in rows]
        pixels = draw_segmentation_masks(pixels, masks, alpha=0.4)
        pixels = draw_bounding_boxes(pixels, detections["boxes"], captions)
    output_directory.mkdir(exist_ok=True)
    (output_directory / "predictions.json").write_text(json.dumps(rows))
    to_pil_image(pixels).save(output_directory / f"{image.stem}.pred.jpg")


if __name__ == "__main__":
    main()
