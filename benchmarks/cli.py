"""The commands `list`, `run` and `docs`."""

import sys
from argparse import REMAINDER, ArgumentParser
from pathlib import Path

from benchmarks.instruction_set import restart_with_avx2_only
from benchmarks.page import PAGE, with_current_tables
from benchmarks.result import RESULTS
from benchmarks.runner import option_parser, run_suite, should_save
from benchmarks.suites import load_suite, summaries
from novelty_ros.errors import NoveltyError


def main(arguments: list[str] | None = None, results: Path = RESULTS, page: Path = PAGE) -> int:
    """Run a command, and return its exit status."""
    parser = ArgumentParser("python -m benchmarks", description="Measure novelty_ros.")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("list", help="list the suites")
    run = commands.add_parser("run", help="run a suite, and store its result")
    run.add_argument("suite", choices=summaries(), metavar="SUITE")
    run.add_argument(
        "options", nargs=REMAINDER, help="[--data DIR] [--smoke] [--no-save]; see `run SUITE -h`"
    )
    docs = commands.add_parser("docs", help="write the stored results into docs/benchmarks.md")
    docs.add_argument("--check", action="store_true", help="only check that the page is current")
    given = parser.parse_args(arguments)
    try:
        if given.command == "list":
            for name, summary in summaries().items():
                print(f"{name:16} {summary}")
        elif given.command == "run":
            _run(given.suite, given.options, results)
        else:
            _update_page(page, results, check=given.check)
    except NoveltyError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        print(f"error: {error}; see the setup at the top of docs/benchmarks.md", file=sys.stderr)
        return 1
    return 0


def _run(name: str, arguments: list[str], results: Path) -> None:
    suite = load_suite(name)
    options = option_parser(name, suite).parse_args(arguments)
    if options.avx2:
        restart_with_avx2_only()
    result = run_suite(name, suite, options)
    print(result.markdown(suite))
    if should_save(options):
        print(f"wrote {result.save(results)}; now run `python -m benchmarks docs`", file=sys.stderr)


def _update_page(page: Path, results: Path, *, check: bool) -> None:
    text = page.read_text(encoding="utf-8")
    if (current := with_current_tables(text, results)) == text:
        return
    if check:
        raise NoveltyError(f"{page} is out of date; run `python -m benchmarks docs`")
    page.write_text(current, encoding="utf-8")
