"""Teach four ETH-80 objects from a few views. Are their other views known, and other kinds not?"""

import argparse
import hashlib
import re
from pathlib import Path

import numpy as np

from novelty_ros.learning.slda import StreamingLDA
from novelty_ros.perception.backbone import Backbone
from novelty_ros.perception.decoding import decode_file
from novelty_ros.replay.recording import pictures_in
from novelty_ros.scene import State
from novelty_ros.settings import DEFAULT_BACKBONE

CACHE = Path("~/.cache/novelty_ros/bench").expanduser()
SEEDS = 20


def embeddings(backbone, folder):
    key = hashlib.sha256(f"{backbone.space} {folder.resolve()}".encode()).hexdigest()
    if not (cached := CACHE / f"{key}.npy").exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        np.save(cached, [backbone.embed_whole(decode_file(p)) for p in pictures_in(folder)])
    return np.load(cached)


def trial(kinds, space, views, random):
    """The share of taught objects' other views lost, and of other kinds' views caught."""
    order = random.permutation(sorted(kinds))
    lda, held_out = StreamingLDA(), []
    for kind in order[:4]:
        shuffled = random.permutation(kinds[kind][random.integers(len(kinds[kind]))])
        for embedding in shuffled[:views]:
            lda.learn(kind, embedding)
        held_out.extend(shuffled[views:])
    model = lda.model(space)
    strangers = np.concatenate([one for kind in order[4:] for one in kinds[kind]])
    return [
        np.mean([model.recognise(embedding).state is State.UNKNOWN for embedding in group])
        for group in (held_out, strangers)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has eth80/")
    parser.add_argument("--backbone", default=DEFAULT_BACKBONE)
    parser.add_argument("--tuning", action="store_true", help="use the objects numbered 3 and 5")
    arguments = parser.parse_args()

    backbone, kinds = Backbone(arguments.backbone), {}
    for folder in sorted((arguments.data / "eth80").iterdir()):
        kind, number = re.fullmatch(r"([a-z]+)(\d+)", folder.name).groups()
        if (number in ("3", "5")) == arguments.tuning:
            kinds.setdefault(kind, []).append(embeddings(backbone, folder))
    for views in (1, 5):
        randoms = map(np.random.default_rng, range(SEEDS))
        lost, caught = np.mean([trial(kinds, backbone.space, views, r) for r in randoms], axis=0)
        print(f"views taught: {views}, lost {lost:.1%}, caught {caught:.1%}")


if __name__ == "__main__":
    main()
