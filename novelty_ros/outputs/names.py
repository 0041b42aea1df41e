"""The topic of each rule, which is valid in both ROS and MQTT."""

import re
from collections import Counter
from functools import lru_cache
from hashlib import sha256

ALL_RULES = "ok"
"""The topic of all rules together. Like the others, it is relative to `novelty`."""
RULE_TOPIC = "rules/{}/ok"
MAX_PLAIN_LENGTH, HASH_LENGTH = 60, 12

_PLAIN = re.compile("[A-Za-z](_?[A-Za-z0-9])*")
_HASHED = re.compile(f".*_[0-9a-f]{{{HASH_LENGTH}}}")


@lru_cache(maxsize=1)
def rule_topics(names: tuple[str, ...]) -> dict[str, str]:
    """Return a different topic for each rule's name.

    A name is used as it is, with underscores for its spaces, if that is valid and no other rule
    would get the same. Otherwise the topic has the name's ASCII words and its hash.
    """
    plain = {name: name.replace(" ", "_") for name in names}
    uses = Counter(plain.values())
    return {
        name: RULE_TOPIC.format(word if uses[word] == 1 and _is_usable(word) else _hashed(name))
        for name, word in plain.items()
    }


def digest(text: str) -> str:
    """Return the first hexadecimal digits of a text's SHA-256."""
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:HASH_LENGTH]


def _is_usable(word: str) -> bool:
    is_valid = len(word) <= MAX_PLAIN_LENGTH and _PLAIN.fullmatch(word)
    return bool(is_valid and not _HASHED.fullmatch(word))


def _hashed(name: str) -> str:
    words = re.findall("[A-Za-z][A-Za-z0-9]*", name[:MAX_PLAIN_LENGTH]) or ["rule"]
    return "_".join([*words, digest(name)])
