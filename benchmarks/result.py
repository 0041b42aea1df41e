"""The result of a suite, as it is stored in `results/NAME.json`."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.suite import Suite
from benchmarks.tables import Record
from novelty_ros.errors import NoveltyError

RESULTS = Path(__file__).with_name("results")


@dataclass(frozen=True)
class Result:
    """A suite's tables, and how they were measured."""

    suite: str
    command: str
    """The command that repeats the measurement. Paths are replaced by placeholders."""
    commit: str
    carried_over: bool
    """Whether the figures were copied from that commit's docs, and not written by the runner."""
    processor: str
    precision: str
    used_for_tuning: bool
    tuned: str | None
    """What was tuned on the suite's data."""
    tables: dict[str, list[Record]]

    @classmethod
    def load(cls, path: Path) -> "Result":
        """Read a result file."""
        return cls(**json.loads(path.read_bytes()))

    def save(self, folder: Path) -> Path:
        """Write the result into a folder, in place of any earlier one. Return the file's path."""
        path = folder / f"{self.suite}.json"
        text = json.dumps(asdict(self), indent=2, ensure_ascii=False, allow_nan=False)
        path.write_text(text + "\n", encoding="utf-8")
        return path

    def check_shape(self, suite: Suite) -> None:
        """Raise NoveltyError unless the tables and fields are those that the suite declares."""
        declared = {table.name: list(table.fields) for table in suite.tables}
        if set(self.tables) != set(declared) or any(
            list(record) != declared[name] for name in declared for record in self.tables[name]
        ):
            raise NoveltyError(f"the result of {self.suite} must have the fields {declared}")

    def markdown(self, suite: Suite) -> str:
        """Return the tables, each with a line that says how it was measured."""
        self.check_shape(suite)
        origin = "carried over from commit" if self.carried_over else "commit"
        tuning = "data used for tuning" if self.used_for_tuning else "data not used for tuning"
        facts = f"`{self.command}`", f"{origin} {self.commit}", self.processor, self.precision
        line = f"<sub>{' · '.join([*facts, tuning])}</sub>"
        parts = [f"{table.markdown(self.tables[table.name])}\n\n{line}" for table in suite.tables]
        if self.tuned:
            parts.append(f"*Tuning:* {self.tuned}")
        return "\n\n".join(parts)
