"""Generates the tables of docs/benchmarks.md from the stored results."""

import re
from pathlib import Path

from benchmarks.result import Result
from benchmarks.suite import ROOT
from benchmarks.suites import load_suite
from novelty_ros.errors import NoveltyError

PAGE = ROOT / "docs/benchmarks.md"
BLOCK = re.compile(r"<!-- results: (\w+) -->\n.*?<!-- end -->", re.DOTALL)


def with_current_tables(page: str, results: Path) -> str:
    """Return the page with each suite's tables between its markers. The prose is not changed."""
    marked, stored = sorted(BLOCK.findall(page)), sorted(p.stem for p in results.glob("*.json"))
    if marked != stored:
        names = sorted({*marked, *stored})
        unmatched = ", ".join(n for n in names if marked.count(n) != stored.count(n))
        raise NoveltyError(
            "each result needs one pair of lines `<!-- results: NAME -->` and `<!-- end -->` on "
            f"the page, and each pair needs a result; check {unmatched}"
        )

    def block(match: re.Match[str]) -> str:
        tables = Result.load(results / f"{match[1]}.json").markdown(load_suite(match[1]))
        return f"<!-- results: {match[1]} -->\n\n{tables}\n\n<!-- end -->"

    return BLOCK.sub(block, page)
