"""The reference step: the R-CNNs of `--preset torchvision`, against torchvision's models."""

import re
from dataclasses import dataclass
from pathlib import Path

from driver_client import has_native_bfloat16
from peer import MEMORY_FORMATS
from processes import run_falconet
from tables import (
    format_milliseconds,
    format_speedup,
    format_verdict,
    print_comparison,
    print_comparison_header,
    print_header,
    print_row,
)
from timing import PEER_ENVIRONMENT, THREAD_COUNT, Budget, run_interleaved

from sections import Options
from sections.trained_models import get_training_data
from sections.trainers import FalconetTrainer, PeerConfig, PeerTrainer

MODEL_TITLES = {"mask-rcnn": "Mask R-CNN", "faster-rcnn": "Faster R-CNN"}
IMAGE_SIZE, BATCH_SIZE = 320, 4
FALCONET_FLAGS = ["--preset", "torchvision", "--set", "train.evaluations=0"]
FLOAT32_FLAGS = ["--precision", "fp32"]
AVX2_ENVIRONMENT = PEER_ENVIRONMENT | {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}
TARGET_MEMORY_PERCENT = 60
TARGET_SERIAL_PERCENT = 3
TARGET_TWO_THREAD_SPEEDUP = 1.85


@dataclass
class Mode:
    name: str
    falconet_flags: list[str]
    peer_configs: list[PeerConfig]
    target_speedup: float
    compares_memory: bool = False


def make_modes(options: Options) -> list[Mode]:
    has_bfloat16 = has_native_bfloat16()
    compiled_configs = [PeerConfig("channels last", has_bfloat16, compile=True)] * options.compile
    configs = [PeerConfig(x) for x in MEMORY_FORMATS]
    modes = [Mode("float32", FLOAT32_FLAGS, configs, 3, compares_memory=True)]
    if has_bfloat16 or compiled_configs:
        configs = [PeerConfig(x, autocast=has_bfloat16) for x in MEMORY_FORMATS] + compiled_configs
        modes.append(Mode("fastest precision", ["--precision", "auto"], configs, 2.5))
    if " avx2 " in Path("/proc/cpuinfo").read_text():
        configs = [PeerConfig(x, environment=AVX2_ENVIRONMENT) for x in MEMORY_FORMATS]
        modes.append(Mode("AVX2", [*FLOAT32_FLAGS, "--instruction-set", "AVX2"], configs, 2.5))
    return modes


def make_workload_flags(model: str, options: Options, weights: Path | None = None) -> list[object]:
    """The flags that both trainers take. The weights determine the number of positive RoIs, so both
    trainers start from one file: `weights`, or else a random initialization."""
    flags: list[object] = ["--model", model, "--data", get_training_data("mask-rcnn", options)]
    flags += ["--image-size", IMAGE_SIZE, "--batch-size", BATCH_SIZE]
    if weights is None:
        run_directory = options.temporary_directory / f"untrained-{model}"
        untrained_flags = ["--weights", "none", "--steps", 1, "--lr", 0, "--out", run_directory]
        run_falconet("train", *flags, *FALCONET_FLAGS, *untrained_flags)
        weights = run_directory / "last.safetensors"
    return [*flags, "--weights", weights, "--lr", 1e-4]


def start_fastest_peer(configs: list[PeerConfig], flags: list[object]) -> tuple[PeerTrainer, float]:
    """Returns the trainer with the fastest warm-up, and the minimum peak memory of the others."""
    trainers = [PeerTrainer(config, *flags) for config in configs]
    if len(trainers) == 1:
        trainers[0].run_steps(1)
    else:
        trainers.sort(key=PeerTrainer.measure_warmup)
    fastest, *others = trainers
    for trainer in others:
        trainer.close()
    return fastest, min((trainer.peak_megabytes for trainer in others), default=float("inf"))


def benchmark_step(title: str, mode: Mode, flags: list[object], options: Options) -> list[float]:
    """Prints a table row. Returns the peak megabytes of Falconet and of the peer."""
    # The tuned malloc trades memory for time, so the memory comparison includes the default malloc.
    untuned_configs = [PeerConfig("channels last", environment={})] * mode.compares_memory
    peer, other_megabytes = start_fastest_peer(mode.peer_configs + untuned_configs, flags)
    if peer.config not in untuned_configs:
        mode.peer_configs = [peer.config]  # The next model has nearly the same layers.
    falconet = FalconetTrainer(*flags, *FALCONET_FLAGS, *mode.falconet_flags)
    budget = Budget(min_seconds=0, min_calls=options.steps)
    comparison = run_interleaved(falconet, {str(peer.config): peer}, budget, options.rounds)
    peer.close()
    positives = (f"{trainer.mean_positives:.0f}" for trainer in (falconet, peer))
    print_comparison([title, mode.name], comparison, mode.target_speedup, *positives)
    return [falconet.peak_megabytes, min(other_megabytes, peer.peak_megabytes)]


def print_peak_memory(megabytes_by_model: dict[str, list[float]]) -> None:
    print("\nPeak memory in float32. The peer's value is the minimum over its configurations.")
    print_header("Model", "Falconet MB", "Peer MB", "Ratio", "Target", "Target met")
    for title, (falconet_megabytes, peer_megabytes) in megabytes_by_model.items():
        percent = 100 * falconet_megabytes / peer_megabytes
        print_row(
            *[title, f"{falconet_megabytes:,.0f}", f"{peer_megabytes:,.0f}", f"{percent:.0f} %"],
            *[f"{TARGET_MEMORY_PERCENT} %", format_verdict(percent <= TARGET_MEMORY_PERCENT)],
        )


def benchmark_thread_scaling(flags: list[object], options: Options) -> None:
    flags = [*flags, *FALCONET_FLAGS, *FLOAT32_FLAGS]
    budget = Budget(min_seconds=0, min_calls=options.steps)
    two_threads, one_thread = (FalconetTrainer(*flags, "--threads", count) for count in (2, 1))
    comparison = run_interleaved(two_threads, {"one thread": one_thread}, budget, options.rounds)
    profiled_trainer = FalconetTrainer(*flags, "--threads", 2, "--profile")
    profiled_trainer(budget)
    [serial_percent] = re.findall(r"Serial: ([\d.]+) %", profiled_trainer.stderr)

    print("\nThread scaling in float32.")
    print_header(
        *["Model", "Two threads ms", "One thread ms", "Speedup", "Target", "Target met"],
        *["Serial fraction", "Serial limit", "Limit met"],
    )
    print_row(
        "Mask R-CNN",
        *map(format_milliseconds, (comparison.falconet_seconds, comparison.peer_seconds)),
        *format_speedup(comparison.speedup, TARGET_TWO_THREAD_SPEEDUP),
        f"{serial_percent} %",
        f"{TARGET_SERIAL_PERCENT} %",
        format_verdict(float(serial_percent) < TARGET_SERIAL_PERCENT),
    )


def run_section(options: Options) -> None:
    print("\n## The reference step\n")
    print("Four Penn-Fudan images of 320 pixels, from the same weights, against torchvision. Each")
    print(f"measurement is the median of {options.steps} steps, after two warm-up steps. Only")
    print("Falconet's time includes data loading. Each positive RoI adds 3 GFLOP of mask head.")
    print_comparison_header(
        ["Model", "Mode"], "Falconet positives per step", "Peer positives per step"
    )
    workloads = {title: make_workload_flags(x, options) for x, title in MODEL_TITLES.items()}
    if options.weights:
        workloads["Trained Mask R-CNN"] = make_workload_flags("mask-rcnn", options, options.weights)
    megabytes_by_model = {}
    for mode in make_modes(options):
        for title, flags in workloads.items():
            megabytes = benchmark_step(title, mode, flags, options)
            if mode.compares_memory:
                megabytes_by_model[title] = megabytes
    print_peak_memory(megabytes_by_model)
    if THREAD_COUNT > 1:
        benchmark_thread_scaling(workloads["Mask R-CNN"], options)
