"""Loads zones, which are named and fixed boxes, from a YAML file."""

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
"""The stated limit for one file."""


class Zone(DocumentModel):
    """A named box that does not move in the image."""

    name: Text
    box: BoxInPixels
    camera: Text | None = None
    """The camera that has this zone. If it is None, every camera has it."""


class ZoneFile(DocumentModel):
    """The contents of a zone file."""

    zones: list[Zone] = Field(min_length=1, max_length=MAX_ZONES)

    @field_validator("zones")
    @classmethod
    def _names_differ(cls, zones: list[Zone]) -> list[Zone]:
        for camera in {zone.camera for zone in zones}:
            names = Counter(label_key(z.name) for z in zones if z.camera in (None, camera))
            if (most_common := names.most_common(1)[0])[1] > 1:
                raise ValueError(
                    f"{most_common[1]} zones of a camera are called {most_common[0]!r}"
                )
        return zones


def load_zones(path: str, cameras: list[str]) -> dict[str, list[Zone]]:
    """Return each camera's zones. If `path` is empty, there are none.

    Raises NoveltyError if the file is invalid, or if it seems to misspell a camera's name.
    """
    zones = load_document(expand_path(path), ZoneFile, "zone file").zones if path else []
    by_camera = {camera: [z for z in zones if z.camera in (None, camera)] for camera in cameras}
    unknown = {zone.camera for zone in zones if zone.camera} - set(cameras)
    if all(by_camera.values()):
        # Then the other cameras may be on another computer, unless their names resemble these.
        unknown = {
            name for name in unknown if _alphanumeric_key(name) in map(_alphanumeric_key, cameras)
        }
    if unknown:
        raise NoveltyError(
            f"{path} has zones for the camera {min(unknown)!r}, "
            f"but the cameras here are called {', '.join(map(repr, cameras))}"
        )
    return by_camera


def _alphanumeric_key(camera: str) -> str:
    return "".join(filter(str.isalnum, label_key(camera)))
