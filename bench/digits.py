"""SuMNIST (Kirchheim 2023): four MNIST digits in a square, which normally add up to 20."""

import numpy as np

from novelty_ros.types.box import Box

SIDE, TOTAL = 28, 20
TAUGHT = 5000
CELLS = [Box(left + 2.5, top + 2.5, 23, 23) for top in (0, SIDE) for left in (0, SIDE)]
"""With the crop's margin, each is exactly one digit's square."""
TEST_TOTALS = [TOTAL] * 8500 + [total for total in range(10, 26) if total != TOTAL] * 100


def load(data):
    """The training digits that are used, and all the test digits: each as images and values."""
    mnist = np.load(data / "mnist.npz")
    return (mnist["x_train"][:TAUGHT], mnist["y_train"][:TAUGHT]), (
        mnist["x_test"],
        mnist["y_test"],
    )


def square(four):
    return np.dstack([np.block([[four[0], four[1]], [four[2], four[3]]])] * 3)


def draw(digits, totals, random):
    """An image for each total."""
    images, values = digits
    showing = [np.flatnonzero(values == value) for value in range(10)]
    return [
        square([images[random.choice(showing[value])] for value in _terms(total, random)])
        for total in totals
    ]


def _terms(total, random):
    while True:
        cuts = np.sort(random.choice(total, 3, replace=False))
        if (gaps := np.diff([0, *cuts, total])).max() <= 9:
            return random.permutation(gaps)


def embeddings(backbone, images):
    """Of each digit, as it is cut from a square."""
    squares = map(square, images.reshape(-1, 4, SIDE, SIDE))
    return [view.embedding for image in squares for view in backbone.views(image, CELLS)]
