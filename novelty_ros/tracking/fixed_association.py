"""Match boxes that never move: a zone, or the whole frame."""

from collections.abc import Sequence

from novelty_ros.tracking.track import Observation, Track
from novelty_ros.types.arrays import Floats

CHANGED = 0.5
"""How far what is in the box may move from its first view and keep its id, in backbone radii."""


def match_in_place(
    tracks: Sequence[Track], observations: Sequence[Observation], embeddings: Floats | None
) -> dict[int, Track]:
    """Each box continues its zone's latest track, unless something else is in it now."""
    latest = {t.last.detection.zone: t for t in sorted(tracks, key=lambda t: t.last.time.number)}
    return {
        index: track
        for index, observation in enumerate(observations)
        if (track := latest.get(observation.detection.zone))
        and track.last.time.era == observation.time.era
        and (embeddings is None or track.gallery.drift(embeddings[[index]])[0] <= CHANGED)
    }
