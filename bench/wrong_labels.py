"""Birds under wrong labels: what the audit finds, and how many right lessons `teach` refuses."""

import argparse
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from birds import labelled
from embedded import embeddings, judged, model_of, teach
from pasting import eth80

from novelty_ros.config.settings import DEFAULT_BACKBONE
from novelty_ros.io.datasets import pictures_in
from novelty_ros.learning.audit import find_mislabelled
from novelty_ros.learning.learner import Learner
from novelty_ros.learning.validation import contradicted
from novelty_ros.models.backbone import Backbone
from novelty_ros.store import exclusions
from novelty_ros.store.lessons import Store


def audited(train, test, noise, space, random):
    (examples, truth), (views, right) = labelled(train), labelled(test)
    drawn = random.integers(len(train), size=len(truth))
    labels = np.where(random.permutation(len(truth)) < noise * len(truth), drawn, truth)
    with TemporaryDirectory() as folder, closing(Store(Path(folder, "store.db"))) as store:
        teach(store, labels, examples, space)
        learner, origins = Learner(store), exclusions.origins(store)
        before = np.mean(next(judged(learner.model, views)).astype(int) == right)
        suspects = find_mislabelled([e for batch in store.examples() for e in batch], space.radius)
        places = [origins[s.example.label, s.example.picture][0] for s in suspects]
        exclusions.set_aside(store, places, 0)
        learner.catch_up()
        after = np.mean(next(judged(learner.model, views)).astype(int) == right)
    true_label = {e.tobytes(): str(label) for e, label in zip(examples, truth, strict=True)}
    found = sum(true_label[s.example.embedding.tobytes()] != s.example.label for s in suspects)
    ideal = model_of(labels[labels == truth], examples[labels == truth], space)
    accuracies = before, after, np.mean(next(judged(ideal, views)).astype(int) == right)
    counts = np.sum(labels != truth), len(suspects), found
    print(f"| {noise:.0%} |", *(f"{n} |" for n in counts), *(f"{a:.3f} |" for a in accuracies))


def refused(classes, space, random, in_turn):
    """The share of right lessons, and of the same under another taught label."""
    examples, truth = labelled(classes)
    order, refusals = range(len(truth)) if in_turn else random.permutation(len(truth)), []
    with TemporaryDirectory() as folder, closing(Store(Path(folder, "store.db"))) as store:
        learner = Learner(store)
        for count, number in enumerate(order):
            label, view = str(truth[number]), examples[number]
            others = [other for other in (learner.model.labels if count else ()) if other != label]
            tried = label, random.choice(others or [label])
            refusals.append([bool(contradicted(one, view, learner)) for one in tried])
            if not refusals[-1][0]:
                teach(store, [label], [view], space)
                learner.catch_up()
            if count % 50 == 0:
                learner.calibrate()
    return np.mean(refusals, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has cub200/ and eth80/")
    parser.add_argument("--tuning", action="store_true", help="test on a third of `train`")
    arguments = parser.parse_args()
    backbone, random = Backbone(DEFAULT_BACKBONE), np.random.default_rng(0)
    train, test = (
        [embeddings(backbone, pictures_in(f)) for f in sorted(folder.iterdir())]
        for folder in (arguments.data / "cub200/train", arguments.data / "cub200/test")
    )
    if arguments.tuning:
        train, test = [views[:10] for views in train], [views[10:] for views in train]
    print("| random | wrong | suspects | wrong ones | accuracy | set aside | if all were found |")
    for noise in (0, 0.2, 0.4):
        audited(train, test, noise, backbone.space, random)

    kinds = eth80(arguments.data, arguments.tuning).values()
    objects = [random.permutation(embeddings(backbone, o))[:5] for kind in kinds for o in kind]
    print("\n| lessons | right ones refused | wrong ones refused |")
    for name, classes, in_turn in [
        ("birds, shuffled", train, False),
        ("birds, a kind at a time", train, True),
        ("ETH-80's look-alikes, one at a time", objects, True),
    ]:
        shares = refused(classes, backbone.space, random, in_turn)
        print(f"| {name} |", *(f"{share:.1%} |" for share in shares), flush=True)


if __name__ == "__main__":
    main()
