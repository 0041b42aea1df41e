"""Evaluate a store and its rules on a labelled data set, as `novelty evaluate` does."""

from collections.abc import Collection, Sequence
from pathlib import Path

from novelty_ros.config.settings import LearnerSettings, PerceptionSettings
from novelty_ros.evaluation.html_report import write_report
from novelty_ros.evaluation.matching import match_scene
from novelty_ros.evaluation.metrics import Metrics, PictureResult, VerdictPair, compute_metrics
from novelty_ros.evaluation.true_verdicts import true_verdicts
from novelty_ros.io.annotations import LabelledPicture, read_dataset
from novelty_ros.io.datasets import check_not_a_file
from novelty_ros.io.decoding import decode_file
from novelty_ros.pipeline.photo_scenes import PhotoInspector
from novelty_ros.progress import Reporter
from novelty_ros.rules.monitor import Monitor
from novelty_ros.rules.rule import Rule
from novelty_ros.store.opening import open_existing
from novelty_ros.types.labels import label_key
from novelty_ros.types.scene import Scene

REPORT = "report.html"


def run_evaluation(
    dataset_path: Path,
    store_path: Path,
    rules: Sequence[Rule] = (),
    perception: PerceptionSettings = PerceptionSettings(),
    learner: LearnerSettings = LearnerSettings(),
    reporter: Reporter = Reporter(),
    *,
    split: str | None = None,
    out: Path | None = None,
) -> Metrics:
    """Return the figures, and write a report into the folder `out`. The store is not changed."""
    if out:
        check_not_a_file(out)
    with open_existing(store_path, read_only=True) as store:
        pictures, skipped = read_dataset(dataset_path, reporter, split=split)
        inspector = PhotoInspector(store, rules, perception, learner, reporter)
    if out:
        out.mkdir(parents=True, exist_ok=True)

    dataset_keys = {label_key(labelled.label) for p in pictures for labelled in p.boxes}
    results = []
    for picture in reporter.progress(pictures, "Evaluating", len(pictures)):
        scene = inspector.scene(picture.path, decode_file(picture.path))
        results.append(compare(picture, scene, inspector.monitor, dataset_keys))
    metrics = compute_metrics(results, skipped)
    if not metrics.overall.boxes:
        reporter.say(f"no box of {dataset_path} has a label that the store knows")
    if out:
        write_report(out / REPORT, f"{store_path} on {dataset_path}", metrics, results)
        reporter.say(f"the report is {out / REPORT}")
    return metrics


def compare(
    picture: LabelledPicture, scene: Scene, monitor: Monitor, dataset_keys: Collection[str]
) -> PictureResult:
    """Compare a scene with its picture's labels. `dataset_keys` are the keys of all labels."""
    true = true_verdicts(monitor, scene, picture.boxes, dataset_keys)
    verdicts = list(map(VerdictPair, true, monitor.check_stateless(scene)))
    return PictureResult(picture, scene, match_scene(scene, picture.boxes), verdicts)
