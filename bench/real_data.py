"""The paths of the real datasets, relative to the scripts' DATA directory."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Dataset:
    name: str
    train: str
    val: str | None  # None if the validation split comes from `train`.
    image_glob: str  # Matches every image of the dataset.

    def get_train_flags(self, root: Path) -> list[object]:
        """The `--data` and `--val` flags of `falconet train`."""
        return ["--data", root / self.train, *(["--val", root / self.val] if self.val else [])]


PENN_FUDAN = Dataset(
    "Penn-Fudan", "pennfudan/train.json", "pennfudan/val.json", "pennfudan/images/*"
)
BCCD = Dataset("BCCD", "bccd", None, "bccd/JPEGImages/*")
LSP = Dataset("LSP", "lsp/train.json", "lsp/val.json", "lsp/images/*")
CORNELL_RGB = Dataset("Cornell RGB", "cornell-rgb", None, "cornell-rgb/*/*r.*")
CORNELL_RGBD = Dataset("Cornell RGB-D", "cornell-rgbd", None, "cornell-rgbd/*/*r.*")

DATASET_BY_MODEL = {
    "faster-rcnn": BCCD,
    "mask-rcnn": PENN_FUDAN,
    "yolo": BCCD,
    "pointset": PENN_FUDAN,
    "pointset-pose": LSP,
    "grasp": CORNELL_RGB,
}
