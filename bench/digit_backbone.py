"""Tune a small backbone on MNIST with `novelty train`, for `sumnist.py --backbone`."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import digits
import numpy as np
from commands import novelty

OPTIONS = "--backbone", "resnet18.a1_in1k", "--blocks", 8, "--size", 48, "--epochs", 3
TRAINED = slice(digits.TAUGHT, digits.TAUGHT + 30_000)
"""Not the digits that are taught afterwards."""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has mnist.npz")
    parser.add_argument("out", type=Path, help="a new folder for the backbone")
    arguments = parser.parse_args()
    mnist = np.load(arguments.data / "mnist.npz")
    with TemporaryDirectory() as scratch:
        pairs = zip(mnist["x_train"][TRAINED], mnist["y_train"][TRAINED], strict=True)
        for number, (image, value) in enumerate(pairs):
            (folder := Path(scratch, str(value))).mkdir(exist_ok=True)
            cv2.imwrite(str(folder / f"{number}.png"), image)
        novelty("train", scratch, "--out", arguments.out, *OPTIONS)


if __name__ == "__main__":
    main()
