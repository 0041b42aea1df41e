"""What is reported in a place that was taught as background: newcomers, and the place itself."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from benchmarks.datasets import clips, pets09, scenes
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from novelty_ros.io.pictures import PictureLike
from novelty_ros.recogniser import Recogniser
from novelty_ros.types.box import Box

MIN_OVERLAP = 0.5
"""The share of the smaller of two boxes that must lie in the other. People walk side by side."""

REPORTS = Table(
    "reports",
    Column("place", "{place}"),
    Column("people reported", "{reported:d} of {people:d}"),
    Column("strays a picture", "{strays:.2f}"),
    Column("pictures with no stray", "{clean:d} of {pictures:d}"),
)


class Visit(NamedTuple):
    """A picture of the place, and the labelled people in it."""

    picture: PictureLike
    people: Sequence[Box] = ()


def measure(run: Run) -> Measurements:
    """Teach each place as background, and search other pictures of it."""
    campus, desk = list(_campus(run)), scenes.load(run.data, "desk")
    desk_visits = [Visit(picture.path) for picture in desk.test[:20]]
    rows = [
        ("A campus, from a fixed camera", *_reports(run, [campus[0].picture], campus[1:])),
        ("A desk, from all sides", *_reports(run, [one.path for one in desk.teach], desk_visits)),
    ]
    return {REPORTS: rows}


def _campus(run: Run) -> Iterator[Visit]:
    truth, frames = pets09.GroundTruth(run.data), enumerate(clips.images_of(run, clips.PEOPLE), 1)
    for number, image in islice(frames, 0, None, 20):
        yield Visit(image, list(truth.boxes(number).values()))


def _reports(run: Run, background: Sequence[PictureLike], visits: Sequence[Visit]) -> Row:
    reported, strays = 0, []
    with Recogniser(run.new_folder() / "store.db", backbone=run.backbone) as recogniser:
        recogniser.teach_background(background)
        for picture, people in visits:
            boxes = [found.box for found in recogniser.find(picture)]
            reported += sum(_overlaps(person, boxes) for person in people)
            strays.append(sum(not _overlaps(box, people) for box in boxes))
    total = sum(len(visit.people) for visit in visits)
    shares = (reported, total) if total else (None, None)
    return *shares, sum(strays) / len(visits), strays.count(0), len(visits)


def _overlaps(box: Box, others: Sequence[Box]) -> bool:
    return any(box.ios(other) > MIN_OVERLAP for other in others)


SUITE = Suite(
    measure,
    (REPORTS,),
    datasets=("pets09", scenes.FOLDER),
    tuned="The limits for matching the background were chosen with the campus clip in view.",
)
