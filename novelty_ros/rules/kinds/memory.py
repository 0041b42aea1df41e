"""`memory`: the objects in view are a combination that was seen in normal operation."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, ValidationInfo, model_validator

from novelty_ros.config.documents import DocumentModel, Text, expand_path, load_document
from novelty_ros.rules.combination import Combination, Counts, contents
from novelty_ros.rules.kind import Finding, Kind, Loading, ids
from novelty_ros.rules.readings import fingerprint
from novelty_ros.rules.survey import SceneContext


class MemoryFile(DocumentModel):
    seen: list[Counts] = Field(min_length=1)


class Memory(Kind):
    seen: list[Counts] = Field(default=[], min_length=1)
    file: Text | None = None
    """One that has `seen`. A relative path starts at the rule file's folder."""

    @model_validator(mode="after")
    def _with_its_file(self, info: ValidationInfo) -> "Memory":
        if bool(self.seen) == bool(self.file):
            raise ValueError("give either `seen` or `file`")
        if not self.file:
            return self
        loading = info.context or Loading()
        if (path := loading.folder / expand_path(self.file)) not in loading.files:
            loading.files[path] = None  # A bad one is watched too.
            loading.files[path] = load_document(path, MemoryFile, "memory file", loading).seen
        return self.model_copy(update={"seen": loading.files[path]})

    def check(self, context: SceneContext) -> Finding:
        context.require_taught(self._labels)
        context.require_examined()
        score = 1 - context.readings.chance_of_any(self._fingerprints)
        shown = context.once(contents, contents)
        if fingerprint(context.tally) in self._fingerprints:
            return Finding(True, score, f"seen before: {shown}", context.ids)
        columns, table = self._table
        distances = np.abs(table - [context.tally.get(label, 0) for label in columns]).sum(axis=1)
        why, objects = self._combinations[distances.argmin()].differences(context)
        why = f"never seen: {shown}; against the nearest that was, {why}"
        return Finding(False, score, why, ids(objects), context.threshold)

    @cached_property
    def _combinations(self) -> list[Combination]:
        return list(map(Combination, self.seen))

    @cached_property
    def _fingerprints(self) -> frozenset[int]:
        return frozenset(combination.fingerprint for combination in self._combinations)

    @cached_property
    def _labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(label for counts in self.seen for label in counts))

    @cached_property
    def _table(self) -> tuple[list[str], NDArray[np.int16]]:
        """The labels' keys, and their counts as (combinations, labels)."""
        keys = sorted({key for combination in self._combinations for key in combination.counts})
        rows = [[c.counts.get(key, 0) for key in keys] for c in self._combinations]
        return keys, np.array(rows, np.int16)
