"""Finding what was taught in five sets of real photos, and strangers in two of them."""

from functools import partial

from benchmarks.datasets import scenes
from benchmarks.evaluating import add_scene_options, chosen_splits, evaluate, processor_and_threads
from benchmarks.jobs import Job, run_jobs
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table

STRANGER_SETS = "snacks", "desk"

ACCURACY = Table(
    "accuracy",
    Column("set", "{set}"),
    Column("teaching pictures a label", "{taught_from}"),
    Column("F1", "{f1:.3f}"),
    Column("precision", "{precision:.3f}"),
    Column("recall", "{recall:.3f}"),
    Column("found", "{found:.3f}"),
    Column("exact pictures", "{exact:d} of {pictures:d}"),
    Column("seconds a picture", "{seconds:.1f}"),
)
STRANGERS = Table(
    "strangers",
    Column("every second label untaught", "{set}"),
    Column("strangers", "{strangers:d}"),
    Column("caught", "{caught:.1%}"),
    Column("given a taught label", "{given_taught_label:.1%}"),
    Column("strays a picture", "{strays:.2f}"),
    Column("F1 of the taught labels", "{f1:.3f}"),
)


def measure(run: Run) -> Measurements:
    """Teach and evaluate each set in each way."""
    run.processor, splits = processor_and_threads(), chosen_splits(run)
    accuracy, strangers = [], []
    for name, (teach, test) in splits.items():
        for count, taught in ("5", teach), ("1", scenes.one_picture_a_label(teach)):
            split = scenes.Split(taught, test)
            accuracy.append(
                Job((run.processor, count, split), partial(_accuracy, run, name, count, split))
            )
        if name in STRANGER_SETS:
            split = scenes.Split(scenes.without_every_second_label(teach), test)
            strangers.append(Job((run.processor, split), partial(_strangers, run, name, split)))
    # The strangers come first, so that processes which share the work end on the short jobs.
    rows = run_jobs(run.cache, strangers + accuracy)
    return {ACCURACY: rows[len(strangers) :], STRANGERS: rows[: len(strangers)]}


def _accuracy(run: Run, name: str, count: str, split: scenes.Split) -> Row:
    metrics, seconds = evaluate(run, split)
    shares = metrics.overall.f1, metrics.overall.precision, metrics.overall.recall, metrics.found
    return name, count, *shares, metrics.exact_pictures, metrics.pictures, seconds


def _strangers(run: Run, name: str, split: scenes.Split) -> Row:
    metrics = evaluate(run, split).metrics
    strangers = metrics.strangers
    figures = strangers.caught, strangers.given_taught_label, strangers.strays_per_picture
    return name, strangers.boxes, *figures, metrics.overall.f1


SUITE = Suite(
    measure,
    (ACCURACY, STRANGERS),
    datasets=(scenes.FOLDER,),
    tuned=scenes.TUNING,
    has_tuning_split=True,
    add_options=add_scene_options,
)
