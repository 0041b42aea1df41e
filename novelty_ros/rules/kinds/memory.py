"""The `memory` kind of rule."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, ValidationInfo, model_validator

from novelty_ros.config.documents import DocumentModel, Text, expand_path, load_document
from novelty_ros.rules.combination import Combination, Counts, describe_contents
from novelty_ros.rules.kind import Finding, Kind, LoadContext, ids
from novelty_ros.rules.labellings import hash_counts
from novelty_ros.rules.survey import SceneContext


class MemoryFile(DocumentModel):
    """A separate file that lists the combinations of a `memory` rule."""

    seen: list[Counts] = Field(min_length=1)


class Memory(Kind):
    """A rule that the objects in view form a combination that was seen in normal operation."""

    seen: list[Counts] = Field(default=[], min_length=1)
    file: Text | None = None
    """The path of a file that has `seen`. A relative path starts at the rule file's folder."""

    @model_validator(mode="after")
    def _load_file(self, info: ValidationInfo) -> "Memory":
        if bool(self.seen) == bool(self.file):
            raise ValueError("give either `seen` or `file`")
        if not self.file:
            return self
        loading = info.context or LoadContext()
        if (path := loading.folder / expand_path(self.file)) not in loading.files:
            loading.files[path] = None  # Listed first, so that a bad file is watched too.
            loading.files[path] = load_document(path, MemoryFile, "memory file", loading).seen
        return self.model_copy(update={"seen": loading.files[path]})

    def check(self, context: SceneContext) -> Finding:
        """Judge whether the contents are in `seen`. If not, compare them with the nearest entry."""
        context.require_taught(self._labels)
        context.require_no_pending()
        score = 1 - context.labellings.probability_of_any(self._sorted_hashes)
        contents = context.cached(describe_contents, describe_contents)
        if hash_counts(context.label_counts) in self._hashes:
            return Finding(True, score, f"seen before: {contents}", context.ids)
        columns, table = self._count_table
        counts = [context.label_counts.get(label, 0) for label in columns]
        distances = np.abs(table - counts).sum(axis=1)
        nearest = self._combinations[distances.argmin()]
        why, objects = nearest.differences(context)
        why = f"never seen: {contents}; against the nearest that was, {why}"
        return Finding(False, score, why, ids(objects), nearest.deciding(context) or objects)

    @cached_property
    def _combinations(self) -> list[Combination]:
        return list(map(Combination, self.seen))

    @cached_property
    def _sorted_hashes(self) -> NDArray[np.uint64]:
        return np.array(sorted(self._hashes), np.uint64)

    @cached_property
    def _hashes(self) -> frozenset[int]:
        return frozenset(combination.hash for combination in self._combinations)

    @cached_property
    def _labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(label for counts in self.seen for label in counts))

    @cached_property
    def _count_table(self) -> tuple[list[str], NDArray[np.int16]]:
        """The label keys, and an array of their counts with shape (combinations, labels)."""
        keys = sorted({key for combination in self._combinations for key in combination.counts})
        rows = [[c.counts.get(key, 0) for key in keys] for c in self._combinations]
        return keys, np.array(rows, np.int16)
