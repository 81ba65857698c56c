"""Measures the scaling efficiency of data-parallel training on two ranks, over loopback TCP.

Usage: two_ranks.py FALCONET TRAIN_OPTION...

Each process has one thread. Efficiency is the mean step time at world size 1 divided by that at
world size 2, whose steps process twice the images. The first two steps are excluded. The
measurement needs two idle cores.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

MPIRUN = (
    "mpirun -n 2 --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 "
    "--mca btl self,tcp --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo "
    "--mca mpi_yield_when_idle 1"
)


def measure_step_seconds(command: list[str]) -> float:
    with tempfile.TemporaryDirectory() as directory:
        options = ["--threads", "1", "--set", "train.evaluations=0", "--out", directory]
        subprocess.run([*command, *options], check=True, stdout=subprocess.DEVNULL)
        rows = Path(directory, "metrics.jsonl").read_text().splitlines()
    return statistics.fmean(json.loads(row)["step_seconds"] for row in rows[2:])


def main() -> None:
    command = [sys.argv[1], "train", *sys.argv[2:]]
    one_rank_seconds = measure_step_seconds(command)
    two_rank_seconds = measure_step_seconds([*MPIRUN.split(), *command])
    print(f"step time on one rank: {one_rank_seconds:.3f} s")
    print(f"step time on two ranks: {two_rank_seconds:.3f} s")
    print(f"efficiency: {one_rank_seconds / two_rank_seconds:.2f}")


if __name__ == "__main__":
    main()
