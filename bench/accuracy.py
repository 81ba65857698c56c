"""Trains the `small` presets and Ultralytics on real data, and prints validation metrics.

`timed` runs each workload in sequence, for a fixed time. `precision` compares bfloat16 with float32
at an equal number of steps.
"""

import argparse
import json
import shutil
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean, median

from accuracy_plot import Curve, Series, plot_curves
from processes import run_falconet, run_process
from real_data import BCCD, CORNELL_RGB, LSP, PENN_FUDAN, Dataset
from tables import print_header, print_row
from timing import MALLOC_TUNING

PEER_SCRIPT = Path(__file__).with_name("peer_ultralytics.py")
# By key in metrics.jsonl. A run's primary metric is the first of these that the run reports.
METRIC_NAMES = {
    "grasp": "accuracy",
    "keypoints": "keypoint AP",
    "segm": "mask AP",
    "bbox": "box AP",
}


@dataclass(frozen=True)
class Workload:
    model: str
    data: Dataset
    pretrained: bool
    length: int  # Seconds in the `timed` table, steps in the `precision` table.
    flags: tuple[object, ...] = ()

    @property
    def is_peer(self) -> bool:
        return self.model.startswith("yolo11")

    @property
    def weights(self) -> str:
        return "ImageNet" if self.pretrained else "random"

    def get_cells(self) -> list[str]:
        name = f"Ultralytics {self.model}" if self.is_peer else f"`{self.model}`"
        return [self.data.name, name, self.weights, str(self.length)]

    def train(self, root: Path, run_directory: Path, *extra_flags: object) -> None:
        flags = ["--model", self.model, "--out", run_directory, *self.data.get_train_flags(root)]
        flags += [*self.flags, *extra_flags]
        if self.is_peer:
            environment = MALLOC_TUNING | {"YOLO_OFFLINE": "1"}
            run_process(sys.executable, PEER_SCRIPT, *flags, environment=environment)
        else:
            run_falconet("train", *flags, *([] if self.pretrained else ["--weights", "none"]))


TIMED_WORKLOADS = [
    Workload("mask-rcnn", PENN_FUDAN, True, 180),
    Workload("mask-rcnn", PENN_FUDAN, False, 100),
    Workload("pointset", PENN_FUDAN, True, 150),
    Workload("yolo11n-seg", PENN_FUDAN, False, 900),
    Workload("yolo", BCCD, True, 180),
    Workload("yolo", BCCD, False, 100),
    Workload("faster-rcnn", BCCD, True, 180),
    Workload("yolo11n", BCCD, False, 300),
    Workload("pointset-pose", LSP, True, 100),
    Workload("yolo11n-pose", LSP, False, 600, ("--image-size", 224)),
    Workload("grasp", CORNELL_RGB, True, 180, ("--folds", 5, "--split", "object")),
]
PRECISION_WORKLOADS = [
    Workload("yolo", BCCD, False, 600),
    Workload("pointset", PENN_FUDAN, True, 250),
]


@dataclass(frozen=True)
class Evaluation:
    metric_name: str
    seconds: float
    primary_metric: float
    ap50: float | None


def read_evaluations(directory: Path) -> list[Evaluation]:
    """Every evaluation of a run. For cross-validation, the mean of the folds' final evaluations."""
    if (directory / "folds.json").exists():
        final_evaluations = [read_evaluations(fold)[-1] for fold in directory.glob("fold-*")]
        seconds = mean(x.seconds for x in final_evaluations)
        primary_metric = mean(x.primary_metric for x in final_evaluations)
        return [Evaluation(final_evaluations[0].metric_name, seconds, primary_metric, None)]
    evaluations = []
    for row in map(json.loads, (directory / "metrics.jsonl").read_text().splitlines()):
        if key := next((key for key in METRIC_NAMES if key in row), None):
            primary_metric = row[key].get("ap", row[key].get("accuracy"))
            seconds, ap50 = row["elapsed_seconds"], row[key].get("ap50")
            evaluations.append(Evaluation(METRIC_NAMES[key], seconds, primary_metric, ap50))
    return evaluations


def find_best(evaluations: list[Evaluation]) -> Evaluation:
    return max(evaluations, key=lambda evaluation: evaluation.primary_metric)


def run_timed_workload(
    workload: Workload, seed: int, root: Path, runs_directory: Path
) -> list[Evaluation]:
    """Trains the workload unless `runs_directory` has its run, and returns the evaluations."""
    directory = runs_directory / f"{workload.model}-{workload.weights}-{workload.length}-{seed}"
    if not directory.exists():
        staging_directory = runs_directory / "unfinished"
        shutil.rmtree(staging_directory, ignore_errors=True)
        time_flag = (
            f"--seconds={workload.length}" if workload.is_peer else f"--time={workload.length}s"
        )
        workload.train(root, staging_directory, "--seed", seed, time_flag)
        staging_directory.rename(directory)
    return read_evaluations(directory)


def format_metrics(values: list[float], cell_count: int) -> list[str]:
    """One cell per value, padded with empty cells to `cell_count`."""
    return [f"{value:.3f}" for value in values] + [""] * (cell_count - len(values))


def print_timed_table(
    workloads: list[Workload], args: argparse.Namespace, runs_directory: Path
) -> None:
    seed_count = max(args.seeds, args.peer_seeds)
    print_header(
        *["Dataset", "Model", "Weights", "Seconds", "Metric", "Median best", "Median AP50 at best"],
        *["Median last", *(f"Best of seed {seed}" for seed in range(seed_count))],
    )
    series = []
    for workload in workloads:
        seeds = range(args.peer_seeds if workload.is_peer else args.seeds)
        histories = [
            run_timed_workload(workload, seed, args.data, runs_directory) for seed in seeds
        ]
        best_evaluations = [find_best(history) for history in histories]
        primary_metrics = [evaluation.primary_metric for evaluation in best_evaluations]
        ap50s = [evaluation.ap50 for evaluation in best_evaluations if evaluation.ap50 is not None]
        columns = [primary_metrics, ap50s, [history[-1].primary_metric for history in histories]]
        median_cells = (f"{median(values):.3f}" if values else "" for values in columns)
        seed_cells = format_metrics(primary_metrics, seed_count)
        print_row(
            *workload.get_cells(), best_evaluations[0].metric_name, *median_cells, *seed_cells
        )
        curves: list[Curve] = [
            [(x.seconds, x.primary_metric) for x in history] for history in histories
        ]
        label = f"{workload.get_cells()[1].strip('`')}, {workload.weights}"
        if len(curves[0]) > 1:
            series.append(
                Series(f"{workload.data.name}: {best_evaluations[0].metric_name}", label, curves)
            )
    if args.plot:
        plot_curves(series, args.plot)


def print_precision_table(
    workloads: list[Workload], args: argparse.Namespace, runs_directory: Path
) -> None:
    seed_columns = (f"AP of seed {seed}" for seed in range(args.seeds))
    print_header("Dataset", "Model", "Weights", "Steps", "Precision", *seed_columns, "Mean AP")
    for workload in workloads:
        for precision in ("fp32", "bf16"):
            flags = ["--precision", precision, "--steps", workload.length]
            flags += ["--set", "train.evaluations=1"]
            metrics = []
            for seed in range(args.seeds):
                directory = runs_directory / f"{workload.model}-{precision}-{seed}"
                workload.train(args.data, directory, "--seed", seed, *flags)
                metrics.append(find_best(read_evaluations(directory)).primary_metric)
            metric_cells = format_metrics([*metrics, mean(metrics)], args.seeds + 1)
            print_row(*workload.get_cells(), precision, *metric_cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["timed", "precision"])
    parser.add_argument("data", type=Path, help="contains pennfudan, bccd, lsp and cornell-rgb")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--peer-seeds", type=int, default=1)
    parser.add_argument("--only", nargs="+", default=[""], help="substrings that select rows")
    parser.add_argument("--length", type=int, help="overrides the seconds or steps of each row")
    parser.add_argument("--runs", type=Path, help="cache directory for the timed runs")
    parser.add_argument("--plot", type=Path, help="output SVG file for the timed runs")
    args = parser.parse_args()

    workloads, print_table = (
        (TIMED_WORKLOADS, print_timed_table)
        if args.table == "timed"
        else (PRECISION_WORKLOADS, print_precision_table)
    )
    selected = [
        replace(workload, length=args.length or workload.length)
        for workload in workloads
        if any(text in " ".join(workload.get_cells()) for text in args.only)
    ]
    with tempfile.TemporaryDirectory() as directory:
        print_table(selected, args, args.runs or Path(directory))


if __name__ == "__main__":
    main()
