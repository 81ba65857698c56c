"""Checks the README and docs against the repository and the program.

  Links       The file and the heading exist, and so do the C++ names in the label.
  sh          falconet commands run, for two steps, on fixtures.py's files. Others are in .ci/run.
  cpp         An excerpt of an example or of the library.
  json        Read by the program, or with the same keys as a row that it writes.
  In prose    Commands are not run, but their options and settings exist.
  settings.md Equal to the output of settings_reference.py.

not_run.py lists the exceptions.
"""

import argparse
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from blocks import BlockRunner
from fixtures import generate_fixtures
from options import check_options, get_setting_keys
from pages import ROOT, DocsError, Page, check_link
from settings_reference import PAGE, check_page_is_current


def check_page(page: Page, runner: BlockRunner) -> list[str]:
    checks: list[tuple[int, Callable[[], None]]] = []
    checks += [(line, partial(check_link, page, *link)) for line, *link in page.find_links()]
    checks += [
        (line, partial(check_options, runner.program, span)) for line, span in page.find_spans()
    ]
    checks += [(block.line, partial(runner.run_block, block)) for block in page.blocks]
    if page.path.resolve() == PAGE:
        checks.append((1, partial(check_page_is_current, runner.program)))
    errors = []
    for line, check in checks:
        try:
            check()
        except (DocsError, SyntaxError, ValueError) as error:
            errors.append(f"{page.path}:{line}: {error}")
    return errors


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pages", type=Path, nargs="*", help="default: all")
    parser.add_argument("--falconet", type=Path, default=ROOT / "build" / "falconet")
    parser.add_argument("--python", help="one with onnxruntime and torchvision, for Python blocks")
    args = parser.parse_args()
    program = str(args.falconet.resolve())
    paths = args.pages or [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    pages = [Page(path) for path in paths]

    with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor(2) as pool:
        fixture_directory = Path(temporary)
        pool.submit(get_setting_keys, program)
        generate_fixtures(program, fixture_directory)
        runners = [
            BlockRunner(
                program, args.python, fixture_directory, Path(tempfile.mkdtemp(dir=temporary))
            )
            for _ in pages
        ]
        errors = [
            line for page_errors in pool.map(check_page, pages, runners) for line in page_errors
        ]

    for reason, count in Counter(
        reason for runner in runners for reason in runner.skip_reasons
    ).items():
        print(f"{count} not run: {reason}")
    print(*errors, sep="\n", end="\n" if errors else "")
    links = sum(1 for page in pages for _ in page.find_links())
    blocks = sum(len(page.blocks) for page in pages)
    print(f"docs: {len(pages)} pages, {links} links, {blocks} blocks, {len(errors)} errors")
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
