"""Sound messages and files, each spoiled in a place or two."""

import copy
import math
import os
from array import array

import numpy as np

CASES = int(os.environ.get("NOVELTY_FUZZ_CASES", 400))
TEXTS = ["", " ", "杯" * 101, "x" * 50_000, "\x1b[2J\n", "'; DROP TABLE lessons; --", "../../x"]
TEXTS += ["unknown", "background", "a=b", "known", "rgb8", "nv21", "nv24", "32FC1", "bayer_rggb16"]
TEXTS += ["16UC1; compressedDepth", "32FC1; compressedDepth", "equidistant", "optical", "odom"]
FLOATS = [math.nan, math.inf, -math.inf, 0.0, -1.0, 1e-30, 1e30, 0.5, 31.0]
WORDS = [
    b"[",
    b"{",
    b"}",
    b": ",
    b"\n",
    b"\t",
    b"- ",
    b"*a",
    b"&a ",
    b"!!python/none ",
    b"\xff",
    b"\0",
]
WORDS += [b"-1", b"1e999", b".nan", b"9" * 5000, b"[" * 3000, b"max", b"when", b"~", b"/dev/zero"]


def mangled(message, random):
    message = copy.deepcopy(message)
    for _ in range(random.randint(1, 3)):
        _spoil(message, random)
    return message


def mangled_text(text, random):
    for _ in range(random.randint(1, 3)):
        start = random.randrange(len(text))
        text = text[:start] + random.choice(WORDS) + text[start + random.choice([0, 1, 5, 40]) :]
    return text


def mangled_json(values, random):
    """A dictionary with one value missing, or of any other kind."""
    values, name = dict(values), random.choice(list(values))
    kinds = (
        TEXTS,
        FLOATS,
        [None, True, 0, -1, 2, 2**63, "\0", "\ud800"],
        [[], [1], [[1, 2]] * 3, {}],
    )
    if isinstance(values[name], dict) and random.random() < 0.7:
        values[name] = mangled_json(values[name], random)
    elif random.random() < 0.1:
        del values[name]
    else:
        values[name] = random.choice(random.choice(kinds))
    return values


def _spoil(message, random):
    if not (kinds := message.get_fields_and_field_types()):
        return
    name = random.choice(list(kinds))
    value, kind = getattr(message, name), kinds[name]
    if hasattr(value, "get_fields_and_field_types"):
        _spoil(value, random)
    elif not isinstance(value, list | array | np.ndarray):
        setattr(message, name, _bad(value, kind, random))
    elif not isinstance(value, np.ndarray) and random.random() < 0.3:
        repeated = value * (
            400 if len(value) < 5 and kind != "sequence<novelty_ros/Classifier>" else 2
        )
        setattr(message, name, random.choice([value[:0], value[: len(value) // 2], repeated]))
    elif len(value):
        index = random.randrange(min(len(value), random.choice([200, len(value)])))
        if hasattr(value[index], "get_fields_and_field_types"):
            _spoil(value[index], random)
        else:
            value[index] = _bad(value[index], kind.removeprefix("sequence<").strip(">"), random)


def _bad(value, kind, random):
    if isinstance(value, bool):
        return not value
    if isinstance(value, str):
        return random.choice(TEXTS)
    if isinstance(value, float):
        return random.choice(FLOATS)
    top = 2 ** (int(kind.lstrip("uint")) - (not kind.startswith("u"))) - 1
    return random.choice([0, 1, 7, top, random.randint(0, top), *[-1] * (not kind.startswith("u"))])
