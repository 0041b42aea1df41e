"""SuMNIST from pixels: whether four digits add up to 20, by written and by learned rules."""

from collections.abc import Iterable, Sequence

import numpy as np
from sklearn.metrics import auc, precision_recall_curve, roc_auc_score, roc_curve

from benchmarks.arrays import Array
from benchmarks.baselines import one_class
from benchmarks.datasets import mnist
from benchmarks.embedding import CachingBackbone
from benchmarks.lessons import predict, teach, temporary_store
from benchmarks.replaying import UNRELATED_FPS, Replayed, new_stream
from benchmarks.suite import SMALL_BACKBONE, Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.detection.zones import Zone
from novelty_ros.io.frame import RecordedFrame
from novelty_ros.learning.learner import Learner
from novelty_ros.models.backbone import Backbone
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.rules.mining.draft import format_rule_file
from novelty_ros.rules.mining.proposer import propose_rules
from novelty_ros.rules.rule import Rule, load_rules, parse_rules
from novelty_ros.rules.survey import SceneContext
from novelty_ros.store.lessons import Store
from novelty_ros.types.arrays import Floats, Pixels
from novelty_ros.types.box import Box
from novelty_ros.types.scene import Regions
from novelty_ros.types.time import SECOND

WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
WHOLE_IMAGE_BASELINES = {
    "nearest neighbour": one_class.nearest_neighbour,
    "Mahalanobis": one_class.mahalanobis,
    "Deep SVDD": one_class.deep_svdd,
}

DETECTION = Table(
    "detection",
    Column("", "{method}"),
    Column("AUROC", "{auroc:.2f}"),
    Column("AUPR-in", "{aupr_in:.2f}"),
    Column("AUPR-out", "{aupr_out:.2f}"),
    Column("FPR95", "{fpr95:.2f}"),
)
READING = Table("reading", Column("test digits read right", "{accuracy:.1%}"))


class SuMNIST:
    """The digits to teach, the normal scenes to learn rules from, and the scenes to judge."""

    def __init__(self, run: Run) -> None:
        self._run, random = run, np.random.default_rng(0)
        train, self._test = mnist.load(run.data)
        self._taught = train.subset(slice(run.size(5000, 20)))
        self.untaught = train.subset(slice(len(self._taught.values), None))
        totals = [mnist.NORMAL_TOTAL] * run.size(8500, 5) + mnist.OTHER_TOTALS * run.size(100, 1)
        normal_totals = [mnist.NORMAL_TOTAL] * run.size(5000, 60)
        self._normal = mnist.draw_squares(self._taught, normal_totals, random)
        self._judged = mnist.draw_squares(self._test, totals, random)
        self._is_anomaly = np.not_equal(totals, mnist.NORMAL_TOTAL)

    def by_rules(self, backbone_name: str) -> tuple[float, list[Row]]:
        """Return the accuracy on single digits, and the rows of `DETECTION` for each rule."""
        run = self._run
        with (
            CachingBackbone(backbone_name, run.cache, "mnist") as backbone,
            temporary_store() as store,
        ):
            words = np.array(WORDS)
            teach(store, words[self._taught.values], _embed(backbone, self._taught), backbone.space)
            predictions = predict(Learner(store).model, _embed(backbone, self._test))
            scenes = [frame.scene for frame in _play(self._normal, backbone, store)]
            learned = run.new_folder() / "rules.yaml"
            learned.write_text(format_rule_file(propose_rules(scenes), scenes))
            total = {"values": {w: n for n, w in enumerate(WORDS)}, "equals": mnist.NORMAL_TOTAL}
            (written,) = parse_rules([{"name": "written by hand", "sum": total}])
            rules = [("`sum`, written by hand", written)] + [
                (f"`{kind}`, learned", rule)
                for kind in ("sum", "memory")
                for rule in load_rules(learned)
                if getattr(rule, kind)
            ]
            frames = _play(self._judged, backbone, store, [rule for _, rule in rules])
        rows = []
        for index, (name, rule) in enumerate(rules):
            hard = [not rule.check(SceneContext(frame.scene)).holds for frame in frames]
            graded = [frame.verdicts[index].score for frame in frames]
            rows.append(self._row(f"{name}: hard", np.array(hard, float)))
            rows.append(self._row(f"{name}: graded", np.array(graded, float)))
        return predictions.accuracy(words[self._test.values]), rows

    def by_whole_images(self) -> list[Row]:
        """Return the rows of `DETECTION` for the baselines that see each scene as one image."""
        with CachingBackbone(SMALL_BACKBONE, self._run.cache, "sumnist") as backbone:
            normal, judged = (
                np.array([backbone.views(x, [Box.around(x)])[0].embedding for x in images])
                for images in (self._normal, self._judged)
            )
        return [
            self._row(f"whole image, {name}", score(normal, judged))
            for name, score in WHOLE_IMAGE_BASELINES.items()
        ]

    def _row(self, method: str, scores: Array) -> Row:
        """Return the figures in percent. As published, AUPR-in takes the anomalies as positive."""
        truth = self._is_anomaly
        false_rates, true_rates, _ = roc_curve(truth, scores)
        curves = precision_recall_curve(truth, scores), precision_recall_curve(~truth, -scores)
        areas = [roc_auc_score(truth, scores), *(auc(recall, prec) for prec, recall, _ in curves)]
        return method, *100 * np.array([*areas, false_rates[np.searchsorted(true_rates, 0.95)]])


def measure(run: Run) -> Measurements:
    """Judge the scenes by rules on the default backbone, and by the whole-image baselines."""
    task = SuMNIST(run)
    accuracy, rows = task.by_rules(run.backbone)
    return {READING: [(accuracy,)], DETECTION: rows + task.by_whole_images()}


def _embed(backbone: Backbone, digits: mnist.Digits) -> list[Floats]:
    """Return each digit's embedding, as it is cut out of a square."""
    squares = map(mnist.square, digits.images.reshape(-1, 4, mnist.SIDE, mnist.SIDE))
    return [view.embedding for image in squares for view in backbone.views(image, mnist.CELLS)]


def _play(
    images: Iterable[Pixels], backbone: Backbone, store: Store, rules: Sequence[Rule] = ()
) -> list[Replayed]:
    """Play the squares as unrelated frames, with a zone on each digit."""
    zones = [Zone(name=str(number), box=cell) for number, cell in enumerate(mnist.CELLS)]
    settings, period = PerceptionSettings(regions=Regions.ZONES), round(SECOND / UNRELATED_FPS)
    stream = new_stream(InferenceEngine(backbone), settings, store, rules, zones)
    return [
        Replayed.of(stream.process(RecordedFrame(n * period, n * period, image.copy)))
        for n, image in enumerate(images)
    ]


SUITE = Suite(measure, (READING, DETECTION), datasets=(mnist.FILE,))
