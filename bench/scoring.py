"""Evaluates 500,000 generated detections with `falconet eval` and with pycocotools.

Times are CPU seconds of the entire process, including reading both files.
"""

import json
import random
import sys
import tempfile
from pathlib import Path

from processes import run_falconet, run_process

CLASS_COUNT = 80
OBJECTS_PER_IMAGE = 7
DETECTIONS_PER_IMAGE = 100
PEER_SCRIPT = """
import sys
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
ground_truth = COCO(sys.argv[1])
evaluator = COCOeval(ground_truth, ground_truth.loadRes(sys.argv[2]), "bbox")
evaluator.evaluate()
evaluator.accumulate()
evaluator.summarize()
print(evaluator.stats.tolist())
"""


def sample_box(rng: random.Random) -> list[float]:
    return [rng.uniform(0, 400), rng.uniform(0, 250), rng.uniform(8, 230), rng.uniform(8, 230)]


def write_files(directory: Path, image_count: int) -> tuple[Path, Path]:
    """Writes ground truth and detections. Most detections are perturbed ground-truth boxes, and
    more accurate ones score higher."""
    rng = random.Random(0)
    annotations: list[dict[str, object]] = []
    detections = []
    for image_id in range(1, image_count + 1):
        category_ids = rng.sample(range(1, CLASS_COUNT + 1), 10)
        objects = [
            (rng.choice(category_ids[:3]), sample_box(rng)) for _ in range(OBJECTS_PER_IMAGE)
        ]
        for category_id, box in objects:
            annotation = {"image_id": image_id, "category_id": category_id, "bbox": box}
            extra = {"id": len(annotations) + 1, "area": box[2] * box[3], "iscrowd": 0}
            annotations.append(annotation | extra)
        for _ in range(DETECTIONS_PER_IMAGE):
            noise = rng.random()
            category_id, box = rng.choice(objects)
            if rng.random() < 0.4:
                category_id, box, noise = rng.choice(category_ids), sample_box(rng), 1
            box = [round(abs(v + rng.gauss(0, 0.3 * noise * min(box[2:]))), 2) for v in box]
            score = round(rng.random() * (1.1 - noise) / 1.1, 5)
            detections.append(
                {"image_id": image_id, "category_id": category_id, "bbox": box, "score": score}
            )
    ground_truth = {
        "images": [
            {"id": i, "file_name": f"{i}.jpg", "width": 640, "height": 480}
            for i in range(1, image_count + 1)
        ],
        "categories": [{"id": i, "name": f"class {i}"} for i in range(1, CLASS_COUNT + 1)],
        "annotations": annotations,
    }
    (directory / "ground_truth.json").write_text(json.dumps(ground_truth))
    (directory / "results.json").write_text(json.dumps(detections))
    return directory / "ground_truth.json", directory / "results.json"


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        for image_count in (500, 5000):
            ground_truth, results = write_files(Path(directory), image_count)
            falconet_result = run_falconet(
                "eval", "--predictions", results, "--data", ground_truth, "--json"
            )
            print(
                f"falconet, {image_count * DETECTIONS_PER_IMAGE:,} detections: {falconet_result}",
                flush=True,
            )
        peer_result = run_process(sys.executable, "-c", PEER_SCRIPT, ground_truth, results)
    actual = list(json.loads(falconet_result.stdout)["bbox"].values())[:12]
    expected = json.loads(peer_result.stdout.splitlines()[-1])
    difference = max(abs(a - b) for a, b in zip(actual, expected, strict=True))
    print(f"pycocotools: {peer_result}")
    print(f"speedup: {peer_result.cpu_seconds / falconet_result.cpu_seconds:.1f}x")
    print(f"maximum metric difference: {difference:.1e}")


if __name__ == "__main__":
    main()
