"""Checks that includes point one way, and that SIMD and BLAS stay in core/kernels."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

MAY_INCLUDE = {
    "core": {"core"},
    "layers": {"core", "layers"},
    "models": {"core", "layers", "models"},
    "data": {"core", "data"},
    "train": {"core", "layers", "models", "data", "train"},
}
INCLUDE = re.compile(r'\s*#\s*include\s*(?:<(falconet/.+?)>|"(.+?)")')
SIMD_OR_BLAS = re.compile(
    r"#\s*include.*(hwy/|cblas|openblas|intrin\.h|arm_neon|arm_sve|-inl\.h)"
    r"|#\s*pragma omp|\bvectorize\(|\bcblas_|\b_mm\d*_|gnu::target|vector_size"
)


def faults_in(file: Path) -> Iterator[str]:
    folder = file.parts[0]
    allowed = tuple(f"falconet/{name}/" for name in MAY_INCLUDE[folder])
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if found := INCLUDE.match(line):
            header = found[1] or found[2]
            if not header.startswith((*allowed, "hwy/")) or ".." in header:
                yield f"{file}:{number}: {folder} may not include {header}"
        if SIMD_OR_BLAS.search(line) and not file.is_relative_to("core/kernels"):
            yield f"{file}:{number}: SIMD and BLAS belong in core/kernels"


def main() -> int:
    files = [file for folder in MAY_INCLUDE for file in sorted(Path(folder).rglob("*.*"))]
    sources = [file for file in files if file.suffix in (".h", ".cpp")]
    faults = [fault for file in sources for fault in faults_in(file)]
    print(*faults, f"includes: {len(sources)} files, {len(faults)} faults", sep="\n")
    return 0 if sources and not faults else 1


if __name__ == "__main__":
    sys.exit(main())
