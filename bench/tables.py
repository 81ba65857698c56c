"""Prints Markdown tables row by row, with one value per cell."""

from timing import Comparison


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*columns: str) -> None:
    print()
    print_row(*columns)
    print("|---" * len(columns) + "|")


def format_milliseconds(seconds: float) -> str:
    return f"{1e3 * seconds:,.0f}" if seconds >= 0.1 else f"{1e3 * seconds:.3g}"


def format_verdict(is_target_met: bool) -> str:
    return "yes" if is_target_met else "**no**"


def format_speedup(speedup: float, target: float | None) -> list[str]:
    """The cells of the columns Speedup, Target and Target met."""
    if target is None:
        return [f"{speedup:.2f}x", "", ""]
    return [f"{speedup:.2f}x", f"{target:g}x", format_verdict(speedup >= target)]


def print_comparison_header(workload_columns: list[str], *extra_columns: str) -> None:
    columns = [
        "Falconet ms",
        "Peer ms",
        "Best peer configuration",
        "Speedup",
        "Target",
        "Target met",
    ]
    print_header(*workload_columns, *columns, *extra_columns)


def print_comparison(
    workload_cells: list[object], comparison: Comparison, target: float | None, *extra_cells: object
) -> None:
    print_row(
        *workload_cells,
        format_milliseconds(comparison.falconet_seconds),
        format_milliseconds(comparison.peer_seconds),
        comparison.best_config,
        *format_speedup(comparison.speedup, target),
        *extra_cells,
    )
