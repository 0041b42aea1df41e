"""Add up the results of all pictures. The field names are the keys of `novelty evaluate --json`.

A share is None if there is nothing to divide by.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from novelty_ros.evaluation.matching import Matching, Prediction, confidence
from novelty_ros.io.annotations import LabelledPicture
from novelty_ros.types.labels import label_key
from novelty_ros.types.scene import Scene
from novelty_ros.types.verdict import RuleState, Verdict

OK, VIOLATED, NO_DATA = RuleState.OK, RuleState.VIOLATED, RuleState.NO_DATA
RECALL_STEPS = np.linspace(0, 1, 101)
"""The recalls at which COCO samples the precision."""


class VerdictPair(NamedTuple):
    """One rule's verdict on a picture's labelled boxes, and its verdict on what was seen."""

    true: Verdict
    seen: Verdict


class PictureResult(NamedTuple):
    """What was seen in one labelled picture, and how it compares with the labels."""

    picture: LabelledPicture
    scene: Scene
    matching: Matching
    verdicts: list[VerdictPair]


@dataclass(frozen=True)
class Accuracy:
    """How well one taught label is recognised, or all of them together."""

    boxes: int
    """The number of labelled boxes."""
    known: int
    """The number of known objects."""
    correct: int
    """The number of known objects that have the right label and box."""
    precision: float | None
    recall: float | None
    f1: float | None
    ap50: float | None
    """COCO's average precision at IoU 0.5. Overall, the mean over the labels that have boxes."""


@dataclass(frozen=True)
class Strangers:
    """What became of the boxes whose labels the store does not know."""

    labels: list[str]
    boxes: int
    caught: float | None
    """The share that is boxed as unknown."""
    given_taught_label: float | None
    """The share that is boxed as a known object."""
    strays_per_picture: float
    """The mean number of unknown objects that are on no labelled box."""


@dataclass(frozen=True)
class Confusion:
    """How often one kind of mistake was made."""

    labelled: str | None
    """The true label. None for an object that has no labelled box of its own."""
    seen: str | None
    """The label that was given, or "unknown". None for a box that was missed."""
    count: int


@dataclass(frozen=True)
class RuleCounts:
    """The numbers of pictures for each outcome of one rule. They add up to all pictures."""

    true_accepts: int
    true_rejects: int
    false_accepts: int
    """The labelled boxes violate the rule, but what was seen does not."""
    false_rejects: int
    """What was seen violates the rule, but the labelled boxes do not."""
    no_data: int
    """The labelled boxes decide the rule, but what was seen does not."""
    no_truth: int
    """The rule is `no_data` on the labelled boxes, so there is nothing to compare with."""


@dataclass(frozen=True)
class Metrics:
    """All the figures of one evaluation."""

    pictures: int
    skipped: int
    """The number of pictures that cannot be decoded. They are in no other figure."""
    blind: int
    """The number of blind pictures. Their boxes count as missed, and they are not exact."""
    overall: Accuracy
    found: float | None
    """The share of labelled boxes, strangers included, that have any object on them."""
    exact_pictures: int
    """The number of pictures whose known labels and counts are all right."""
    labels: dict[str, Accuracy]
    confusions: list[Confusion]
    strangers: Strangers
    rules: dict[str, RuleCounts]


def average_precision(predictions: Sequence[Prediction], boxes: int) -> float | None:
    """Return COCO's 101-point interpolated average precision, for one label with `boxes` boxes."""
    if not boxes:
        return None
    ranked = sorted(predictions, key=lambda prediction: confidence(prediction.found), reverse=True)
    correct = np.cumsum([prediction.correct for prediction in ranked])
    precision = np.append(correct / np.arange(1, len(ranked) + 1), 0.0)
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    return float(envelope[np.searchsorted(correct / boxes, RECALL_STEPS)].mean())


def compute_metrics(results: Sequence[PictureResult], skipped: int = 0) -> Metrics:
    """Return the figures for one or more pictures."""
    matchings = [result.matching for result in results]
    spellings = {label_key(name): name for name in results[0].scene.taught or ()}
    for result in results:
        for labelled in result.picture.boxes:
            spellings.setdefault(label_key(labelled.label), labelled.label)

    labels = {spellings[key]: accuracy for key, accuracy in _accuracy_by_key(matchings).items()}
    precisions = [accuracy.ap50 for accuracy in labels.values() if accuracy.ap50 is not None]
    overall = _accuracy(
        [prediction for matching in matchings for prediction in matching.predictions],
        sum(accuracy.boxes for accuracy in labels.values()),
        fmean(precisions) if precisions else None,
    )
    strangers = _strangers(matchings, spellings)
    confusions = Counter(
        (
            spellings[label_key(labelled.label)] if labelled else None,
            str(seen.recognition) if seen else None,
        )
        for matching in matchings
        for labelled, seen in matching.mistakes
    )
    return Metrics(
        pictures=len(results),
        skipped=skipped,
        blind=sum(bool(result.scene.blind) for result in results),
        overall=overall,
        found=_share(sum(m.found for m in matchings), overall.boxes + strangers.boxes),
        exact_pictures=sum(result.matching.exact and not result.scene.blind for result in results),
        labels=labels,
        confusions=[Confusion(*pair, count) for pair, count in confusions.most_common()],
        strangers=strangers,
        rules=_rule_counts(results),
    )


def _accuracy_by_key(matchings: Sequence[Matching]) -> dict[str, Accuracy]:
    """Return the accuracy of each taught label that has a box or a known object."""
    boxes = Counter(label_key(b.label) for matching in matchings for b in matching.taught)
    predictions: defaultdict[str, list[Prediction]] = defaultdict(list)
    for matching in matchings:
        for prediction in matching.predictions:
            predictions[prediction.key].append(prediction)
    return {
        key: _accuracy(
            predictions[key], boxes[key], average_precision(predictions[key], boxes[key])
        )
        for key in sorted({*boxes, *predictions})
    }


def _accuracy(predictions: Sequence[Prediction], boxes: int, ap50: float | None) -> Accuracy:
    known, correct = len(predictions), sum(prediction.correct for prediction in predictions)
    precision, recall = _share(correct, known), _share(correct, boxes)
    f1 = _share(2 * correct, known + boxes)
    return Accuracy(boxes, known, correct, precision, recall, f1, ap50)


def _strangers(matchings: Sequence[Matching], spellings: dict[str, str]) -> Strangers:
    keys = [label_key(labelled.label) for m in matchings for labelled in m.strangers]
    return Strangers(
        labels=[spellings[key] for key in sorted(set(keys))],
        boxes=len(keys),
        caught=_share(sum(m.caught for m in matchings), len(keys)),
        given_taught_label=_share(sum(m.given_taught_label for m in matchings), len(keys)),
        strays_per_picture=fmean(matching.strays for matching in matchings),
    )


def _rule_counts(results: Sequence[PictureResult]) -> dict[str, RuleCounts]:
    outcomes: defaultdict[str, Counter[tuple[RuleState, RuleState]]] = defaultdict(Counter)
    for result in results:
        for true, seen in result.verdicts:
            outcomes[true.rule][true.state, seen.state] += 1
    return {
        rule: RuleCounts(
            true_accepts=counts[OK, OK],
            true_rejects=counts[VIOLATED, VIOLATED],
            false_accepts=counts[VIOLATED, OK],
            false_rejects=counts[OK, VIOLATED],
            no_data=counts[OK, NO_DATA] + counts[VIOLATED, NO_DATA],
            no_truth=sum(counts[NO_DATA, state] for state in RuleState),
        )
        for rule, counts in outcomes.items()
    }


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
