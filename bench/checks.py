"""Numerical comparisons between Falconet and a reference implementation."""

import sys

from torch import Tensor


def compute_relative_error(actual: Tensor, expected: Tensor) -> float:
    """max |actual - expected| / max |expected|"""
    return float((actual.double() - expected).abs().max() / expected.abs().max().clamp(min=1e-30))


def require_close(name: str, error: float, tolerance: float) -> None:
    """Exits on a mismatch, since a speedup is valid only if both compute the same result."""
    if not error <= tolerance:
        sys.exit(f"{name}: Falconet differs from the peer by {error:.1e}; tolerance is {tolerance}")


class Checks:
    """Prints a line for each comparison, and counts the failures."""

    def __init__(self) -> None:
        self.failure_count = 0

    def check_error(self, name: str, error: float, tolerance: float) -> None:
        passed = error <= tolerance
        self.failure_count += not passed
        print(
            f"{name:<58} {error:9.1e}  (tolerance {tolerance:.0e})  {'ok' if passed else 'FAILED'}"
        )

    @property
    def exit_status(self) -> int:
        return 1 if self.failure_count else 0
