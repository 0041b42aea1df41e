"""`contains`: exactly these objects are in view, and nothing else."""

from functools import cached_property

from pydantic import model_validator

from novelty_ros.rules.combination import Combination, Counts, contents
from novelty_ros.rules.kind import Finding, Kind, ids
from novelty_ros.rules.survey import SceneContext


class Contains(Kind):
    """Its keys in the rule file are the labels themselves."""

    counts: Counts

    @model_validator(mode="before")
    @classmethod
    def _from_labels(cls, counts: object) -> object:
        if isinstance(counts, dict) and "for" in counts:
            raise ValueError(
                "`for` is indented as if it were a label; put it level with `contains`"
            )
        return {"counts": counts} if isinstance(counts, dict) else counts

    def check(self, context: SceneContext) -> Finding:
        context.require_taught(tuple(self.counts))
        context.require_examined()
        wanted = self._combination
        score = 1 - context.readings.chance_of_any(frozenset([wanted.fingerprint]))
        if context.tally == wanted.counts:
            return Finding(
                True, score, f"complete: {context.once(contents, contents)}", context.ids
            )
        why, objects = wanted.differences(context)
        return Finding(False, score, why, ids(objects), context.threshold)

    @cached_property
    def _combination(self) -> Combination:
        return Combination(self.counts)
