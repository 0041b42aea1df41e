"""The `contains` kind of rule."""

from functools import cached_property

from pydantic import model_validator

from novelty_ros.rules.combination import Combination, Counts, describe_contents
from novelty_ros.rules.kind import Finding, Kind, ids
from novelty_ros.rules.survey import SceneContext


class Contains(Kind):
    """A rule that exactly the given objects are in view, and nothing else.

    Its keys in the rule file are the labels themselves, and not `counts`.
    """

    counts: Counts

    @model_validator(mode="before")
    @classmethod
    def _wrap_counts(cls, counts: object) -> object:
        if isinstance(counts, dict) and "for" in counts:
            raise ValueError(
                "`for` is indented as if it were a label; put it level with `contains`"
            )
        return {"counts": counts} if isinstance(counts, dict) else counts

    def check(self, context: SceneContext) -> Finding:
        """Judge whether the number of objects with each label is as given."""
        context.require_taught(tuple(self.counts))
        context.require_no_pending()
        expected = self._combination
        score = 1 - context.labellings.probability_of_any(frozenset([expected.hash]))
        if context.label_counts == expected.counts:
            contents = context.cached(describe_contents, describe_contents)
            return Finding(True, score, f"complete: {contents}", context.ids)
        why, objects = expected.differences(context)
        return Finding(False, score, why, ids(objects), context.joint_threshold)

    @cached_property
    def _combination(self) -> Combination:
        return Combination(self.counts)
