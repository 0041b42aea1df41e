"""The ids of people in vtest.avi with a real detector's boxes, against ByteTrack's."""

import numpy as np

from benchmarks.baselines.byte_track import Tracks, byte_track, confidence_scalings
from benchmarks.datasets import clips, pets09
from benchmarks.replaying import replay
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Table

MIN_IOU = 0.5

SCORES = Table(
    "scores",
    Column("", "{tracker}"),
    Column("IDF1", "{idf1:.3f}"),
    Column("MOTA", "{mota:.3f}"),
    Column("id switches", "{switches:.0f}"),
    Column("IDF1 after frame 150", "{later_idf1:.3f}"),
    Column("MOTA after frame 150", "{later_mota:.3f}"),
)


def measure(run: Run) -> Measurements:
    """Score both trackers. ByteTrack gets the scaling of the confidences with the best IDF1."""
    truth, file = pets09.GroundTruth(run.data), run.data / pets09.DETECTIONS

    def figures(tracks: Tracks) -> list[float]:
        return [*_score(tracks, truth, 0), *_score(tracks, truth, run.size(150, 5))[:2]]

    frames = replay(run, clips.path_of(run, clips.PEOPLE), detections=str(file), fps=pets09.FPS)
    ours = figures([{found.id: found.box for found in frame.scene.objects} for frame in frames])
    rows = np.loadtxt(file, delimiter=",")
    peer = max(
        figures(byte_track(rows, confidences, len(frames), pets09.FPS))
        for confidences in confidence_scalings(rows[:, 6])
    )
    return {SCORES: [("ours", *ours), ("ByteTrack", *peer)]}


def _score(tracks: Tracks, truth: pets09.GroundTruth, skipped: int) -> list[float]:
    """Return the IDF1, the MOTA and the id switches, without the first `skipped` frames."""
    import motmetrics

    events = motmetrics.MOTAccumulator(auto_id=True)
    for number, boxes in enumerate(tracks[skipped:], start=skipped + 1):
        people = truth.boxes(number)
        ious = np.array([[p.iou(box) for box in boxes.values()] for p in people.values()])
        events.update(list(people), list(boxes), np.where(ious >= MIN_IOU, 1 - ious, np.nan))
    names = ["idf1", "mota", "num_switches"]
    return list(motmetrics.metrics.create().compute(events, metrics=names).iloc[0])


SUITE = Suite(
    measure,
    (SCORES,),
    datasets=("pets09",),
    tuned="The tracker was designed with its mistakes in the first 150 frames known.",
)
