"""Named, fixed boxes from a file."""

from collections import Counter

from pydantic import Field, field_validator

from novelty_ros.config.documents import (
    BoxInPixels,
    DocumentModel,
    Text,
    expand_path,
    load_document,
)
from novelty_ros.errors import NoveltyError
from novelty_ros.types.labels import label_key

MAX_ZONES = 300


class Zone(DocumentModel):
    name: Text
    box: BoxInPixels
    camera: Text | None = None
    """With none, it is a zone of every camera."""


class ZoneFile(DocumentModel):
    zones: list[Zone] = Field(min_length=1, max_length=MAX_ZONES)

    @field_validator("zones")
    @classmethod
    def _names_differ(cls, zones: list[Zone]) -> list[Zone]:
        for camera in {zone.camera for zone in zones}:
            names = Counter(label_key(z.name) for z in zones if z.camera in (None, camera))
            if (commonest := names.most_common(1)[0])[1] > 1:
                raise ValueError(f"{commonest[1]} zones of a camera are called {commonest[0]!r}")
        return zones


def load_zones(path: str, cameras: list[str]) -> dict[str, list[Zone]]:
    """Each camera's zones. With no file there are none."""
    zones = load_document(expand_path(path), ZoneFile, "zone file").zones if path else []
    ours = {camera: [z for z in zones if z.camera in (None, camera)] for camera in cameras}
    strays = {zone.camera for zone in zones if zone.camera} - set(cameras)
    if all(ours.values()):  # Then those may be another computer's, unless they look like ours.
        strays = {name for name in strays if _letters(name) in map(_letters, cameras)}
    if strays:
        raise NoveltyError(
            f"{path} has zones for the camera {min(strays)!r}, "
            f"but the cameras here are called {', '.join(map(repr, cameras))}"
        )
    return ours


def _letters(camera: str) -> str:
    return "".join(filter(str.isalnum, label_key(camera)))
