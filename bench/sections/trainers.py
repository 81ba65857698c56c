"""Falconet's and PyTorch's trainers of the reference workload, as timing.Benchmark objects."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean, median
from subprocess import PIPE

from processes import run_falconet
from timing import PEER_ENVIRONMENT, Budget, get_untuned_environment

PEER_SCRIPT = Path(__file__).parent.parent / "peer_train.py"
WARMUP_STEPS = 2

StepMetrics = dict[str, float]


class Trainer:
    def __init__(self) -> None:
        self.steps: list[StepMetrics] = []
        self.peak_megabytes = 0.0

    def record_steps(self, steps: list[StepMetrics], peak_megabytes: float) -> float:
        """Returns the median seconds per step of `steps`."""
        self.steps += steps
        self.peak_megabytes = max(self.peak_megabytes, peak_megabytes)
        return median(step["step_seconds"] for step in steps)

    @property
    def mean_positives(self) -> float:
        return mean(step["positives"] for step in self.steps)


class FalconetTrainer(Trainer):
    """Each measurement is a short run of `falconet train`, with a new seed."""

    def __init__(self, *flags: object) -> None:
        super().__init__()
        self.flags = [*flags, "--set", "train.final_lr_factor=1"]
        self.stderr = ""

    def __call__(self, budget: Budget) -> float:
        with tempfile.TemporaryDirectory() as directory:
            run_directory = Path(directory) / "run"
            flags = ["--steps", WARMUP_STEPS + budget.min_calls, "--seed", len(self.steps)]
            result = run_falconet("train", *self.flags, *flags, "--out", run_directory)
            lines = (run_directory / "metrics.jsonl").read_text().splitlines()
        self.stderr = result.stderr
        steps = [row for row in map(json.loads, lines) if row["step"] > WARMUP_STEPS]
        return self.record_steps(steps, result.peak_megabytes)


@dataclass(frozen=True)
class PeerConfig:
    """One configuration of PyTorch."""

    memory_format: str
    autocast: bool = False
    compile: bool = False
    environment: dict[str, str] = field(default_factory=PEER_ENVIRONMENT.copy)

    def get_enabled_flags(self) -> list[str]:
        return ["autocast"] * self.autocast + ["compile"] * self.compile

    def __str__(self) -> str:
        allocator = [] if self.environment else ["default malloc"]
        return ", ".join([self.memory_format, *self.get_enabled_flags(), *allocator])


class PeerTrainer(Trainer):
    """A PyTorch process that stays alive between measurements."""

    def __init__(self, config: PeerConfig, *flags: object) -> None:
        super().__init__()
        self.config = config
        command = [sys.executable, PEER_SCRIPT, *flags, "--memory-format", config.memory_format]
        command += [f"--{flag}" for flag in config.get_enabled_flags()]
        environment = get_untuned_environment() | config.environment
        self.process = subprocess.Popen(
            list(map(str, command)), stdin=PIPE, stdout=PIPE, text=True, env=environment
        )
        self.run_steps(1)

    def run_steps(self, step_count: int) -> tuple[list[StepMetrics], float]:
        """Returns the metrics of each step, and the peak megabytes of the process."""
        assert self.process.stdin and self.process.stdout
        print(step_count, file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        if not line:
            sys.exit(f"PyTorch ({self.config}) exited with status {self.process.wait()}")
        response = json.loads(line)
        return response["steps"], response["peak_megabytes"]

    def __call__(self, budget: Budget) -> float:
        return self.record_steps(*self.run_steps(budget.min_calls))

    def measure_warmup(self) -> float:
        """Runs the warm-up steps, and returns the seconds of the fastest one."""
        steps, self.peak_megabytes = self.run_steps(WARMUP_STEPS)
        return min(step["step_seconds"] for step in steps)

    def close(self) -> None:
        self.process.communicate()
