"""Propose rules about what is in view together: `count`, `sum`, `contains` and `memory`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress
from statistics import fmean, median

from novelty_ros.config.tuning.rule_mining import RuleMiningTuning
from novelty_ros.rules.labellings import NO_LABEL, hash_counts
from novelty_ros.rules.mining.count_series import CountSeries, CountVector
from novelty_ros.rules.mining.invariants import Invariant, find_invariants
from novelty_ros.rules.mining.objects import detected_classes
from novelty_ros.rules.mining.proposal import Proposal
from novelty_ros.rules.survey import SceneContext
from novelty_ros.types.labels import label_key
from novelty_ros.types.scene import State


def propose_content_rules(
    contexts: Sequence[SceneContext], tuning: RuleMiningTuning
) -> Iterator[Proposal]:
    """Yield proposals about the taught labels, the detector's classes and unknown objects."""
    stamps = [context.scene.stamp for context in contexts]
    if spellings := {key: label for c in contexts for key, label in c.spellings.items()}:
        yield from _propose_for_labels(contexts, dict(sorted(spellings.items())), tuning)
    if classes := detected_classes(contexts):
        counters = [
            Counter(label_key(b.found.detected or "") for b in c.with_background) for c in contexts
        ]
        vectors = [tuple(counter[label_key(name)] for name in classes) for counter in counters]
        series = CountSeries(stamps, vectors, tuning.misread)
        yield from _propose_counts("detected", classes, series.inliers(), series)
    if any(context.scene.taught or context.scene.has_background for context in contexts):
        by_scene = [[b.found.recognition.state for b in context.objects] for context in contexts]
        vectors = [(states.count(State.UNKNOWN),) for states in by_scene]
        (most,) = max(CountSeries(stamps, vectors, tuning.misread).inliers())
        yield Proposal("unknown objects", "count", {"state": "unknown", "max": most})


def _propose_for_labels(
    contexts: Sequence[SceneContext], spellings: dict[str, str], tuning: RuleMiningTuning
) -> Iterator[Proposal]:
    labels = list(spellings.values())
    vectors = [tuple(context.label_counts[key] for key in spellings) for context in contexts]
    stamps = [context.scene.stamp for context in contexts]
    series = CountSeries(stamps, vectors, tuning.misread)
    sums = _find_sums(contexts, vectors, series, tuning)
    inliers = _inliers_given_sums(sums, series) if sums else series.inliers()

    yield from _propose_counts("label", labels, inliers, series)
    for weights, total in sums:
        values = {label: weight for label, weight in zip(labels, weights, strict=True) if weight}
        name = "a fixed number" if set(values.values()) == {1} else "a fixed sum"
        # If an empty scene is normal, the sum applies only while something is in view.
        when = {"count": {"min": 1}} if total and not all(map(any, inliers)) else None
        yield Proposal(name, "sum", {"values": values, "equals": total}, when=when)

    # Any unknown object breaks `contains` and `memory`, so they need unknowns to be rare.
    has_unknown = [(int(context.label_counts[NO_LABEL] > 0),) for context in contexts]
    unknowns = CountSeries(stamps, has_unknown, tuning.misread)
    max_frames = tuning.max_unknown_share * len(contexts)
    if (1,) not in unknowns.persistent and unknowns.frequencies[(1,)] <= max_frames:
        yield from _propose_combinations(labels, inliers, series, tuning)


def _find_sums(
    contexts: Sequence[SceneContext],
    vectors: list[CountVector],
    series: CountSeries,
    tuning: RuleMiningTuning,
) -> list[Invariant]:
    """Return the weighted sums that stay constant in the confidently labelled frames.

    Empty frames are ignored, because a belt may be empty between two trays.
    """
    frames = [(vector, c) for vector, c in zip(vectors, contexts, strict=True) if any(vector)]
    confidences = [
        context.labellings.probability_of(hash_counts(context.label_counts))
        for _, context in frames
    ]
    min_confidence = min(tuning.invariants.min_frame_confidence, median(confidences))
    confident = [confidence >= min_confidence for confidence in confidences]
    persistent = set(filter(any, series.persistent))
    frequencies = Counter(vector for vector, _ in compress(frames, confident)) + Counter(persistent)
    misread_share = tuning.misread.max_share + 1 - fmean(compress(confidences, confident))
    return find_invariants(frequencies, persistent, misread_share, tuning.invariants)


def _inliers_given_sums(sums: list[Invariant], series: CountSeries) -> list[CountVector]:
    """Return the vectors that are taken to be real, the most frequent first.

    For the labels that have a weight, the sums decide: a vector is real exactly if it satisfies
    them all. The other labels, and the empty vector, are filtered as if there were no sums.
    """
    weights_by_label = zip(*(invariant.weights for invariant in sums), strict=True)
    unweighted = [column for column, weights in enumerate(weights_by_label) if not any(weights)]
    inliers = series.inliers()
    unweighted_inliers = set(series.select(unweighted).inliers()) if unweighted else {()}
    return [
        vector
        for vector, _ in series.frequencies.most_common()
        if tuple(vector[column] for column in unweighted) in unweighted_inliers
        and (all(s.holds(vector) for s in sums) if any(vector) else vector in inliers)
    ]


def _propose_counts(
    selector_key: str, names: list[str], inliers: list[CountVector], series: CountSeries
) -> Iterator[Proposal]:
    """Yield a `count` rule with the range of each class. `selector_key` is label or detected."""
    for column, name in enumerate(names):
        counts = {vector[column] for vector in inliers}
        counts |= {count for (count,) in series.select([column]).persistent}
        least, most = min(counts), max(counts)
        bounds = {"equals": most} if least == most else {"min": least, "max": most}
        keys = {key: value for key, value in bounds.items() if value or key != "min"}
        yield Proposal(f"count of {name}", "count", {selector_key: name} | keys)


def _propose_combinations(
    labels: list[str], inliers: list[CountVector], series: CountSeries, tuning: RuleMiningTuning
) -> Iterator[Proposal]:
    """Yield `contains` for one combination, or `memory` if new ones have stopped appearing."""
    seen = [{label: n for label, n in zip(labels, v, strict=True) if n} for v in inliers]
    # The Good-Turing estimate: the share of frames whose combination occurred only once is the
    # probability that the next frame has a new one.
    p_new = sum(series.frequencies[vector] == 1 for vector in inliers) / series.frequencies.total()
    if len(seen) == 1:
        yield Proposal("the usual contents", "contains", seen[0])
    elif len(seen) <= tuning.max_combinations and p_new <= tuning.misread.max_share:
        remark = "The commonest combination is first."
        yield Proposal("a combination seen before", "memory", {"seen": seen}, remark)
