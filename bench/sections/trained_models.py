"""Briefly trained models, since the cost of NMS and of mask heads depends on the weights."""

import shutil
from pathlib import Path

from processes import run_falconet
from real_data import DATASET_BY_MODEL

from sections import Options

TRAINING_STEPS = 40


def get_training_data(model: str, options: Options) -> Path:
    return options.data / DATASET_BY_MODEL[model].train


def get_sample_image(model: str, options: Options) -> Path:
    return min(options.data.glob(DATASET_BY_MODEL[model].image_glob))


def get_trained_model(model: str, options: Options, preset: str = "small") -> Path:
    """Returns the cached model file, or trains one. The first run downloads ImageNet weights."""
    model_file = (options.models or options.temporary_directory) / f"{model}-{preset}.safetensors"
    if not model_file.exists():
        run_directory = options.temporary_directory / model_file.stem
        run_falconet(
            *["train", "--model", model, "--preset", preset, "--out", run_directory],
            *["--data", get_training_data(model, options), "--steps", TRAINING_STEPS],
            *["--set", "train.evaluations=0"],
        )
        model_file.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(run_directory / "last.safetensors", model_file)
    return model_file
