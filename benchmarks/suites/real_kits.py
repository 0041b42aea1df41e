"""A `contains` rule on real photos: for the true contents, and for contents one part off."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from benchmarks.datasets import scenes
from benchmarks.evaluating import learned_store, processor_and_threads
from benchmarks.jobs import Job, run_jobs
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from novelty_ros.config.settings import LearnerSettings, MonitorSettings, PerceptionSettings
from novelty_ros.pipeline.photo_scenes import inspect_photos
from novelty_ros.progress import Reporter
from novelty_ros.rules.monitor import Monitor
from novelty_ros.rules.rule import parse_rules
from novelty_ros.types.scene import Scene
from novelty_ros.types.verdict import RuleState

SETS = {"snacks": {"ignore": "unknown"}, "screws": {}}
"""The further keys of each set's rules. The snack pictures show goods that have no labels."""

VERDICTS = Table(
    "verdicts",
    Column("set", "{set}"),
    Column("right kits: `ok`", "{ok:d} of {pictures:d}"),
    Column("`no_data`", "{no_data:d}"),
    Column("`violated`", "{violated:d}"),
    Column("kits that are one part off: `ok`", "{false_accepts:d} of {wrong_kits:,d}"),
    Column("pictures with any such false accept", "{fooled:d}"),
)


def measure(run: Run) -> Measurements:
    """Teach each set, and judge each of its test pictures by every such rule."""
    run.processor, jobs = processor_and_threads(), []
    for name in run.size(list(SETS), ["snacks"]):
        split = scenes.load(run.data, name, tuning=run.tuning_data)
        jobs.append(Job((VERDICTS.name, run.processor, split), partial(_row, run, name, split)))
    return {VERDICTS: run_jobs(run.cache, jobs)}


def one_part_off(contents: Counter[str], labels: Sequence[str]) -> Iterator[Counter[str]]:
    """Yield the contents with one part more, one less, or one in place of another."""
    for label in labels:
        yield contents + Counter([label])
    for gone in contents:
        rest = contents - Counter([gone])
        yield rest
        yield from (rest + Counter([label]) for label in labels if label != gone)


def _row(run: Run, name: str, split: scenes.Split) -> Row:
    labels, store = scenes.labels_of(split.teach), learned_store(run, split.teach)
    paths, settings = [p.path for p in split.test], PerceptionSettings(backbone=run.backbone)
    photos = inspect_photos(paths, store, [], settings, LearnerSettings(), Reporter())
    right: Counter[RuleState] = Counter()
    accepted, wrong_kits = [], 0
    for picture, photo in zip(split.test, photos, strict=True):
        contents = Counter(box.label for box in picture.boxes)
        kits = [contents, *one_part_off(contents, labels)]
        true, *others = _judge(photo.scene, kits, labels, SETS[name])
        right[true] += 1
        accepted.append(others.count(RuleState.OK))
        wrong_kits += len(others)
    states = right[RuleState.OK], len(paths), right[RuleState.NO_DATA], right[RuleState.VIOLATED]
    return name, *states, sum(accepted), wrong_kits, sum(map(bool, accepted))


def _judge(
    scene: Scene, kits: Sequence[Counter[str]], labels: Sequence[str], keys: dict[str, str]
) -> list[RuleState]:
    rules = [
        {"name": f"kit {number}", "contains": {label: kit[label] for label in labels} | keys}
        for number, kit in enumerate(kits)
    ]
    monitor = Monitor(parse_rules(rules), MonitorSettings().timeout)
    return [verdict.state for verdict in monitor.check_stateless(scene)]


SUITE = Suite(
    measure,
    (VERDICTS,),
    datasets=(scenes.FOLDER,),
    tuned=f"{scenes.TUNING} But the check for parts that touch was made for three of these test "
    "pictures of snacks. Without it, 35 of the 40 were `ok`. The limit for matching the "
    "background was chosen on `dev.json`, after a stricter one had failed six of these screws.",
    has_tuning_split=True,
)
