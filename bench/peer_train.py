"""Trains the reference workload in PyTorch, for sections/trainers.py.

Each input line is a step count. The response is a JSON line with the metrics of those steps, named
as in Falconet's metrics.jsonl, and the peak memory of the process.
"""

import argparse
import json
import random
import re
import sys
import time
from pathlib import Path

import torch
from peer import MEMORY_FORMATS, CocoDataset, flip_horizontally, load_reference_model, make_sgd
from timing import wait_until_idle
from torch import Tensor


def get_peak_megabytes() -> float:
    [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--weights", type=Path, required=True)
    parser.add_argument("--image-size", type=int, required=True)
    parser.add_argument("--batch-size", type=int, required=True)
    parser.add_argument("--lr", type=float, required=True)
    parser.add_argument("--memory-format", choices=MEMORY_FORMATS, required=True)
    parser.add_argument("--autocast", action="store_true", help="autocast to bfloat16")
    parser.add_argument("--compile", action="store_true", help="compile the static-shape modules")
    args = parser.parse_args()
    torch.manual_seed(0)
    random.seed(0)

    dataset = CocoDataset(args.data, args.image_size)
    model = load_reference_model(args.model, len(dataset.labels), args.image_size, args.weights)
    memory_format = MEMORY_FORMATS[args.memory_format]
    model.to(memory_format=memory_format).train()
    model.backbone.register_forward_pre_hook(
        lambda _, x: x[0].contiguous(memory_format=memory_format)
    )
    if args.compile:
        model.backbone.compile()
        model.rpn.head.compile()
    optimizer = make_sgd(model, args.lr)

    positive_counts = []
    sampler = model.roi_heads.fg_bg_sampler

    def sample_and_count(labels: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        positive, negative = sampler(labels)
        positive_counts.append(sum(int(mask.sum()) for mask in positive))
        return positive, negative

    model.roi_heads.fg_bg_sampler = sample_and_count

    def run_step() -> dict[str, float]:
        # Loading is not timed, as if a worker process overlapped it. Falconet's time includes it.
        batch = [dataset[i] for i in random.sample(range(len(dataset)), args.batch_size)]
        batch = [flip_horizontally(*item) if random.random() < 0.5 else item for item in batch]
        start = time.perf_counter()
        with torch.autocast("cpu", torch.bfloat16, enabled=args.autocast):
            losses = model([pixels for pixels, _ in batch], [target for _, target in batch])
        torch.stack(list(losses.values())).sum().backward()
        optimizer.step()
        optimizer.zero_grad()
        return {"step_seconds": time.perf_counter() - start, "positives": positive_counts[-1]}

    for line in sys.stdin:
        steps = [run_step() for _ in range(int(line))]
        wait_until_idle()
        print(json.dumps({"steps": steps, "peak_megabytes": get_peak_megabytes()}), flush=True)


if __name__ == "__main__":
    main()
