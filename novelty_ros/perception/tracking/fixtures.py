"""Match boxes that never move: a zone, or the whole frame."""

from collections.abc import Sequence

from novelty_ros.perception.tracking.track import Sight, Track
from novelty_ros.scene import Floats

CHANGED = 0.5
"""How far what is in the box may move from its first view and keep its id, in backbone radii."""


def match_in_place(
    tracks: Sequence[Track], sights: Sequence[Sight], embeddings: Floats | None
) -> dict[int, Track]:
    """Each box continues its zone's latest track, unless something else is in it now."""
    latest = {t.last.detection.zone: t for t in sorted(tracks, key=lambda t: t.last.when.number)}
    return {
        index: track
        for index, sight in enumerate(sights)
        if (track := latest.get(sight.detection.zone))
        and track.last.when.era == sight.when.era
        and (embeddings is None or track.looks.drift(embeddings[[index]])[0] <= CHANGED)
    }
