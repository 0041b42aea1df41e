"""What a label may be, and when two spellings are one label."""

import re
import unicodedata
import zlib
from functools import lru_cache

from novelty_ros.errors import NoveltyError

MAX_LENGTH = 100
MAX_FOLDER_BYTES = 255
# In `novelty/detections` these stand where a label would.
RESERVED = ("unknown", "pending", "untrained")
BACKGROUND = "background"
"""What is taught as this is left out of scenes."""


@lru_cache(maxsize=4096)
def label_key(text: str) -> str:
    """The same for spellings that differ only in case, spacing, width or what cannot be seen."""
    return _tidy("".join(map(_plain, unicodedata.normalize("NFD", text).casefold())))


def checked_label(text: str) -> str:
    """Return the label as it is stored, or say why it cannot be one."""
    if len(text) > 100 * MAX_LENGTH:  # Spaces may yet be tidied away, but not so many.
        raise NoveltyError(f"the label has {len(text)} characters; use at most {MAX_LENGTH}")
    label = "=".join(split_attribute(text) or [_tidy(text)])
    if len(label) > MAX_LENGTH:
        raise NoveltyError(f"the label has {len(label)} characters; use at most {MAX_LENGTH}")
    kinds = {unicodedata.category(character) for character in label}
    if kinds <= {"Cf", "Zs"}:
        raise NoveltyError("the label is empty; give a name such as 'mug'")
    if kinds & {"Cc", "Cs"}:
        raise NoveltyError(f"the label {label!r} has an unprintable character; use plain text")
    if label_key(label) in RESERVED:
        raise NoveltyError(f"{label!r} names a state and cannot be a label; choose another word")
    return BACKGROUND if label_key(label) == BACKGROUND else label


def split_attribute(text: str) -> tuple[str, str] | None:
    """The name and value in a label such as colour=red. None for any other."""
    name, _, value = map(_tidy, text.partition("="))
    is_words = all(c in " _-" or unicodedata.category(c)[0] in "LMN" for c in name)
    return (name, value) if name and is_words and label_key(value) and "=" not in value else None


def folder_name(label: str) -> str:
    """One visible folder, whatever the label. `label_of_folder` reads it back."""
    name = re.sub(r"/|^\.|%(?=2[EF5])", lambda found: f"%{ord(found[0]):X}", label)
    if len(encoded := name.encode()) <= MAX_FOLDER_BYTES:
        return name
    return f"{encoded[: MAX_FOLDER_BYTES - 9].decode(errors='ignore')} {zlib.crc32(encoded):08x}"


def label_of_folder(name: str) -> str:
    return checked_label(re.sub("%(2[EF5])", lambda found: chr(int(found[1], 16)), name))


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _plain(character: str) -> str:
    # Not all of NFKC, which would take 10⁵ for 105.
    if unicodedata.decomposition(character).startswith(("<wide>", "<narrow>")):
        return unicodedata.normalize("NFKC", character)
    return "" if unicodedata.category(character) == "Cf" else character


def is_a_class(label: str) -> bool:
    """Background has no one look, and an attribute's pictures have other labels too."""
    return label != BACKGROUND and not split_attribute(label)
