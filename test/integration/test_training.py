import json
import shutil

import cv2
import numpy as np
import pytest
import timm
import torch
from safetensors.torch import load_file, save_file
from samples import SMALL_BACKBONE, save

from novelty_ros.cli.train import _report
from novelty_ros.config.settings import DEFAULT_BACKBONE
from novelty_ros.config.tuning.training import TrainingTuning
from novelty_ros.io.decoding import decode_file
from novelty_ros.models.backbone import Backbone
from novelty_ros.models.crops import Crop
from novelty_ros.models.weights import load_network
from novelty_ros.progress import Reporter, no_progress
from novelty_ros.store.lessons import Store
from novelty_ros.training.config import TrainConfig
from novelty_ros.training.evaluation import split_samples
from novelty_ros.training.feature_cache import FeatureCache
from novelty_ros.training.finetune import finetune
from novelty_ros.training.job import train_backbone
from novelty_ros.training.losses.base import Batch
from novelty_ros.training.losses.gaussianity import GaussianityLoss
from novelty_ros.training.model import FineTuneModel
from novelty_ros.training.outcome import Metrics, Outcome, Split
from novelty_ros.training.samples import Sample, sample_from_file
from novelty_ros.training.stages import split_network

CPU = torch.device("cpu")
QUICK = "--backbone", SMALL_BACKBONE, "--size", 32
SHORT_EPOCHS = TrainingTuning(min_epoch_size=0)


def part(label, random):
    """Its label is only where its mark is. All else about it is chance."""
    image = np.kron(random.integers(0, 200, (4, 4, 1), np.uint8), np.ones((8, 8, 3), np.uint8))
    return cv2.circle(image, (4 + 6 * "ABCDE".index(label), 16), 3, (255, 255, 255), cv2.FILLED)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("photos"), np.random.default_rng(0)
    for text in "ABCDE":
        for number in range(40):
            save(folder / text / f"{number}.png", part(text, random))
    return folder


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A backbone's folder, with random weights and a shape of its own."""
    folder, shape = tmp_path_factory.mktemp("tiny"), {"layers": [1] * 4, "channels": [16] * 4}
    network = timm.create_model("resnet18", num_classes=0, zero_init_last=False, **shape)
    save_file(network.state_dict(), folder / "model.safetensors")
    inputs = {"input_size": [3, 32, 32], "mean": [0.5] * 3, "std": [0.3] * 3}
    config = {"architecture": "resnet18", "num_classes": 0, "model_args": shape}
    (folder / "config.json").write_text(json.dumps(config | {"pretrained_cfg": inputs}))
    return str(folder)


def samples_in(folder, step=1):
    return [sample_from_file(path, path.parent.name) for path in sorted(folder.glob("*/*"))[::step]]


def test_training_helps_and_the_store_moves_over_with_the_command_given(novelty, photos, tmp_path):
    store, out = tmp_path / "store.db", tmp_path / "my backbone"
    status, report, error = novelty(
        "train", photos, "--out", out, *QUICK, "--blocks", 6, "--epochs", 2
    )
    before, after = map(float, report.splitlines()[1].split()[1::2])
    assert (status, "novelty AUROC" in report) == (0, True)
    assert after > before + 0.2
    assert f"novelty store reembed --backbone '{out}' --store FILE" in error
    assert sorted(path.name for path in out.iterdir()) == ["config.json", "model.safetensors"]

    old, new = timm.create_model(SMALL_BACKBONE, pretrained=True), load_network(str(out)).module
    same = [
        torch.equal(*(net.get_parameter(f"layer{n}.1.conv2.weight") for net in (old, new)))
        for n in range(1, 5)
    ]
    assert same == [True, False, False, False]

    some = shutil.copytree(photos, tmp_path / "some", ignore=shutil.ignore_patterns("[23]?.png"))
    novelty("learn", some, "--store", store, "--backbone", SMALL_BACKBONE)
    assert novelty("store", "reembed", "--store", store, "--backbone", out)[0] == 0
    assert (Store(store).space().input_size, Store(store).space().reach > 0) == (32, True)
    random = np.random.default_rng(1)
    for number, text in enumerate("ABCDE" * 10):
        save(tmp_path / f"new/{number}.png", part(text, random))
    _, lines, _ = novelty(
        "classify", tmp_path / "new", "--store", store, "--backbone", out, "--json"
    )
    labels = [json.loads(line)["label"] for line in lines.splitlines()]
    assert np.mean(np.array(labels) == list("ABCDE" * 10)) >= 0.85


def test_a_transformer_trains_on_a_stores_crops_and_loads_back(novelty, photos, tmp_path):
    store, out, small = tmp_path / "store.db", tmp_path / "out", Backbone(SMALL_BACKBONE)
    for sample in [*samples_in(photos, 20), samples_in(photos, 99)[1]._replace(label="a=b")]:
        Store(store).add(
            sample.label, small.embed_crops([Crop.whole(sample.read())]), small.space, 0
        )
    before = store.read_bytes()
    status, report, error = novelty(
        "train", "--store", store, "--out", out, "--size", 56, "--epochs", 1
    )
    assert (status, store.read_bytes() == before, f"--store {store}" in error) == (0, True, True)
    assert report.startswith("held out: 4 pictures, and 2 of untaught labels")
    assert Backbone(str(out)).space.input_size == 56
    assert timm.create_model(f"local-dir:{out}", pretrained=True).pos_embed.shape[1] == 17


@pytest.mark.parametrize("name", [SMALL_BACKBONE, DEFAULT_BACKBONE])
def test_the_cached_path_embeds_as_perception_does(backbones, photos, tmp_path, name):
    samples, network = samples_in(photos, 70), load_network(name)
    frozen = FeatureCache(tmp_path / "cache", samples, network, 2, CPU, no_progress)
    cached = FineTuneModel(network, 2, CPU).embeddings(frozen, np.arange(3))
    direct = [backbones(name).embed_whole(sample.read()) for sample in samples]
    assert np.einsum("ij,ij->i", cached, direct).min() > 0.998


def test_however_often_it_is_interrupted_the_weights_are_the_same(photos, tiny, tmp_path):
    config, samples = TrainConfig(backbone=tiny, epochs=3), samples_in(photos, 2)
    stops, totals = {"Running the frozen part": 7, "Trial": 2, "Training on all": 3}, []

    def interrupting(items, doing, total):
        totals.append(total)
        for number, item in enumerate(items):
            if stops.get(doing) == number:
                del stops[doing]
                raise KeyboardInterrupt
            yield item

    for _ in range(len(stops)):
        with pytest.raises(KeyboardInterrupt):
            finetune(
                samples,
                config,
                tmp_path / "a",
                CPU,
                Reporter(print, interrupting),
                tuning=SHORT_EPOCHS,
            )
        with next((tmp_path / "a").rglob("frozen.bin")).open("ab") as cache:
            cache.write(b"half a record")
    resumed = finetune(
        samples, config, tmp_path / "a", CPU, Reporter(print, interrupting), tuning=SHORT_EPOCHS
    )
    assert totals[-3:] == [0, 0, 4]
    direct = finetune(samples, config, tmp_path / "b", CPU, tuning=SHORT_EPOCHS)
    assert resumed.after == direct.after
    torch.testing.assert_close(*(load_file(tmp_path / f"{n}/model.safetensors") for n in "ab"))


def test_each_further_loss_changes_the_weights(photos, tiny, tmp_path):
    for path in sorted(photos.glob("[AB]/[0-3].png")):
        save(tmp_path / "few" / path.relative_to(photos), decode_file(path))
    hashes = set()
    for loss in ({}, {"sentry": 1}, {"vat": 1}, {"adversarial": 8}):
        out = tmp_path / f"out{len(hashes)}"
        unlabelled = photos / "C" if loss.keys() & {"sentry", "vat"} else None
        config = TrainConfig(backbone=tiny, **loss)
        train_backbone(
            config, out, folder=tmp_path / "few", unlabelled=unlabelled, tuning=SHORT_EPOCHS
        )
        hashes.add(load_network(str(out)).weights_hash)
    assert len(hashes) == 4


def test_the_command_trains_with_all_further_losses(novelty, photos, tiny, tmp_path):
    losses = "--sentry", 1, "--vat", 1, "--adversarial", 8, "--unlabelled", photos / "C"
    options = "--out", tmp_path / "out", "--backbone", tiny, "--size", 16, "--epochs", 1
    status, report, _ = novelty("train", photos, *options, *losses)
    assert (status, "and 0 of untaught labels" in report) == (0, True)


@pytest.mark.parametrize("blocks", [1, 3])
def test_the_stages_of_a_transformer_give_its_output_and_leave_it_whole(blocks):
    network = timm.create_model("vit_tiny_patch16_224", num_classes=0, img_size=32, depth=3).eval()
    images = torch.randn(2, 3, 32, 32)
    expected, stages = network(images), split_network(network, blocks)
    assert torch.equal(stages.pool(stages.tuned(stages.frozen(images))), expected)
    assert torch.equal(network(images), expected)


def test_the_gaussianity_loss_draws_features_to_the_means_and_the_gaussian_to_the_features():
    term, model = GaussianityLoss(2.0, 3), torch.nn.Module()
    model.classifier = torch.nn.Linear(3, 2)
    term.log_variances.data = torch.tensor([0.0, 1.0, -1.0])
    features, labels = torch.randn(4, 3, requires_grad=True), torch.tensor([0, 1, 1, 0])
    (loss := term(model, Batch(0, np.arange(4), labels, features))).backward()

    variances = term.log_variances.exp()
    means = variances * model.classifier.weight[labels]
    likelihood = torch.distributions.Normal(means, variances.sqrt()).log_prob(features).mean()
    distance = ((features - means) ** 2 / variances).sum(1).mean() / 2
    torch.testing.assert_close(loss, 2 * (distance - likelihood - np.log(2 * np.pi) / 2))
    torch.testing.assert_close(features.grad, 2 * (features - means) / variances / 4)


def test_the_trial_holds_out_whole_labels_and_whole_lessons():
    samples = [Sample(str(n // 20), b"", bytes([n // 4]), None) for n in range(200)]
    parts = split_samples(samples, seed=0)
    assert sorted(np.concatenate(parts)) == list(range(200))
    labels, lessons = ([set(part // each) for part in parts] for each in (20, 4))
    assert (len(labels[2]), labels[0] & labels[2], labels[0] == labels[1]) == (2, set(), True)
    assert not lessons[0] & lessons[1]


@pytest.mark.parametrize("seed", range(8))
def test_the_trial_always_has_a_picture_to_test(seed):
    samples = [Sample(label, b"", bytes([n]), None) for n, label in enumerate("aabbcdefghij")]
    assert len(split_samples(samples, seed).known)


@pytest.mark.parametrize(
    ("after", "verdict"),
    [((0.95, 0.7), "WORSE in novelty AUROC"), ((0.9, 0.8), "no better"), ((0.9, 0.9), "is better")],
)
def test_the_report_says_plainly_what_came_of_it(capsys, tmp_path, after, verdict):
    outcome = Outcome(
        Split([], [], []),
        Metrics(0.9, 0.8, 0),
        Metrics(*after, 0),
        SHORT_EPOCHS.evaluation.min_metric_change,
    )
    _report(outcome, tmp_path, None)
    assert verdict in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--blocks", 9], "only 8 blocks"),
        (["--gaussianity", -1], "gaussianity cannot be -1"),
        (["--store", "store.db"], "either a folder"),
        (["--vat", 1], "--unlabelled FOLDER goes with"),
        (["--sentry", 1, "--unlabelled", "nowhere"], "not a folder with pictures"),
        (["--out", "."], "is not empty"),
    ],
)
def test_a_bad_choice_is_refused_before_anything_is_written(
    novelty, photos, tmp_path, options, cause
):
    status, _, error = novelty("train", photos, "--out", tmp_path / "out", *QUICK, *options)
    assert (status, cause in error, (tmp_path / "out").exists()) == (1, True, False)


def test_a_backbone_is_never_written_over(novelty, photos, tmp_path):
    (tmp_path / "model.safetensors").write_text("in use")
    status, _, error = novelty("train", photos, "--out", tmp_path, *QUICK)
    assert (status, "a store may need" in error) == (1, True)
