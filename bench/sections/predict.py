"""`falconet predict` on one image, from process start to exit, against a torchvision script."""

import json
import sys
from functools import partial
from pathlib import Path

from processes import run_falconet, run_process
from tables import print_comparison, print_comparison_header
from timing import MALLOC_TUNING, Budget, make_benchmark, run_interleaved

from sections import Options
from sections.trained_models import get_sample_image, get_trained_model

PEER_SCRIPT = Path(__file__).parent.parent / "peer_predict.py"
MIN_SCORE = 0.5
TARGET_SPEEDUP = 10


def run_section(options: Options) -> None:
    print("\n## `falconet predict`\n")
    print("Mask R-CNN of the `torchvision` preset on one image, from process start to exit, with")
    print("warm file caches. Both programs write a visualization, and JSON with masks, for scores")
    print(
        f"of at least {MIN_SCORE}. torchvision resizes differently, so its detections may differ."
    )
    print_comparison_header(["Image"], "Falconet detections", "Peer detections")
    model_file = options.weights or get_trained_model("mask-rcnn", options, "torchvision")
    image = get_sample_image("mask-rcnn", options)
    exported_file = options.temporary_directory / "exported.safetensors"
    run_falconet("export", model_file, "--to", "torchvision", "--out", exported_file)

    outputs = [options.temporary_directory / f"{x}-predictions" for x in ("falconet", "peer")]
    flags = ["--out", outputs[0], "--min-score", MIN_SCORE]
    falconet = make_benchmark(partial(run_falconet, "predict", model_file, image, *flags))
    peer_command = [sys.executable, PEER_SCRIPT, exported_file, image, outputs[1], MIN_SCORE]
    run_peer = partial(run_process, *peer_command)
    peers = {
        "default malloc": make_benchmark(run_peer),
        "tuned malloc": make_benchmark(partial(run_peer, environment=MALLOC_TUNING)),
    }
    budget = Budget(min_seconds=1, min_calls=1)
    comparison = run_interleaved(falconet, peers, budget, options.rounds)
    counts = [len(json.loads((output / "predictions.json").read_text())) for output in outputs]
    print_comparison([image.name], comparison, TARGET_SPEEDUP, *counts)
