"""Interleaves the measurements of Falconet and a peer, so that drift in CPU speed affects both."""

import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import median

THREAD_COUNT = len(os.sched_getaffinity(0))

# By default malloc returns large blocks to the system, so PyTorch takes a page fault on each page
# of each new tensor. These tunables retain the blocks, in huge pages, like Falconet's memory pool.
MALLOC_TUNING = {
    "GLIBC_TUNABLES": "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=17179869184"
    ":glibc.malloc.hugetlb=1"
}
# KMP_BLOCKTIME: idle OpenMP threads spin for 5 ms, not 200, so the next measurement starts sooner.
PEER_ENVIRONMENT = MALLOC_TUNING | {"KMP_BLOCKTIME": "5", "ORT_DISABLE_TELEMETRY": "1"}


def get_untuned_environment() -> dict[str, str]:
    """The environment without PEER_ENVIRONMENT, so that Falconet runs with its defaults."""
    return {name: value for name, value in os.environ.items() if name not in PEER_ENVIRONMENT}


@dataclass(frozen=True)
class Budget:
    """The minimum duration and call count of one measurement, after one warm-up call."""

    min_seconds: float
    min_calls: int


# Makes one measurement, and returns the median seconds per call.
Benchmark = Callable[[Budget], float]


def wait_until_idle() -> None:
    """Waits for thread pools to stop spinning, which would take a core from the next benchmark."""
    while True:
        start = time.process_time()
        time.sleep(0.008)
        if time.process_time() - start < 0.002:
            return


def make_benchmark(function: Callable[[], object]) -> Benchmark:
    def measure_seconds(budget: Budget) -> float:
        function()
        times: list[float] = []
        total_seconds = 0.0
        while total_seconds < budget.min_seconds or len(times) < budget.min_calls:
            start = time.perf_counter()
            function()
            times.append(time.perf_counter() - start)
            total_seconds += times[-1]
        wait_until_idle()
        return median(times)

    return measure_seconds


@dataclass(frozen=True)
class Comparison:
    falconet_seconds: float
    seconds_by_config: dict[str, float]  # The peer's time in each of its configurations.

    @property
    def best_config(self) -> str:
        return min(self.seconds_by_config, key=self.seconds_by_config.__getitem__)

    @property
    def peer_seconds(self) -> float:
        return self.seconds_by_config[self.best_config]

    @property
    def speedup(self) -> float:
        return self.peer_seconds / self.falconet_seconds


def run_interleaved(
    falconet: Benchmark, peers: Mapping[str, Benchmark], budget: Budget, round_count: int
) -> Comparison:
    """Returns the medians over the rounds. After each round, peer configurations that are more
    than 10 % slower than the fastest one are dropped."""
    wait_until_idle()
    falconet_times: list[float] = []
    peer_times: dict[str, list[float]] = {config: [] for config in peers}
    active_configs = list(peers)
    for _ in range(round_count):
        falconet_times.append(falconet(budget))
        for config in active_configs:
            peer_times[config].append(peers[config](budget))
        limit = 1.1 * min(map(min, peer_times.values()))
        active_configs = [config for config in active_configs if min(peer_times[config]) <= limit]
    medians = {config: median(times) for config, times in peer_times.items()}
    return Comparison(median(falconet_times), medians)
