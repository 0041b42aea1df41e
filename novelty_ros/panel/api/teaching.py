"""The API for lessons, and for the groups of unknowns that wait for one."""

import asyncio
import time
from base64 import b64encode
from typing import Annotated

from fastapi import APIRouter, Body, Query, Request

from novelty_ros.errors import BrokenFrameError, NoveltyError
from novelty_ros.io.decoding.compressed import decode_photo
from novelty_ros.learning.target import Target, checked_place
from novelty_ros.panel.api.labels import picture_url
from novelty_ros.panel.api.live import latest_scene
from novelty_ros.panel.api.models import Change, Id, Json, ThePanel, Undo
from novelty_ros.panel.panel import Panel
from novelty_ros.store import browsing
from novelty_ros.types.labels import BACKGROUND, checked_label
from novelty_ros.viz.images import shrink_to_fit, to_jpeg

MAX_PHOTO_SIDE_PX = 2048
"""A photo that is taught whole is shrunk to this, before it is sent to perception."""
LESSON_JPEG_QUALITY = 97
BINARY_BODY = {"requestBody": {"content": {"image/*": {}}, "required": True}}

router = APIRouter(tags=["teaching"])
Numbers = Annotated[list[float] | None, Query()]


@router.post("/teach/picture", openapi_extra=BINARY_BODY)
async def teach_picture(
    panel: ThePanel,
    request: Request,
    label: str,
    point: Numbers = None,
    box: Numbers = None,
    negative: bool = False,
    force: bool = False,
    camera: str | None = None,
) -> Change:
    """Teach the object at a point or in a box of the picture in the body, or else its main one."""
    label, place = checked_label(label), checked_place(point, box)
    camera = latest_scene(panel, camera).camera
    picture = await asyncio.to_thread(_as_jpeg, await request.body(), keep_size=bool(place))
    target = Target(camera=camera, place=place, negative=negative, picture=picture)
    return await _teach(panel, label, target, force)


@router.post("/teach/group")
async def teach_group(
    panel: ThePanel,
    label: Annotated[str, Body()],
    group: Annotated[Id, Body()],
    force: Annotated[bool, Body()] = False,
) -> Change:
    """Teach a group of unknowns."""
    return await _teach(panel, checked_label(label), Target(group=group), force)


@router.post("/teach/background")
async def teach_background(
    panel: ThePanel,
    seconds: Annotated[float, Body()] = 1.0,
    camera: Annotated[str | None, Body()] = None,
) -> Change:
    """Watch a camera for some seconds, and learn all but its known objects as background."""
    target = Target(camera=latest_scene(panel, camera).camera, seconds=seconds)
    return await _teach(panel, BACKGROUND, target, force=False)


@router.post("/undo")
async def undo(panel: ThePanel, lesson: Annotated[Id, Body(embed=True, strict=True)]) -> Change:
    """Take back a lesson, a forget or a rename."""
    return Change(message=await panel.library.use(lambda store: store.undo(lesson, time.time())))


@router.get("/unknowns")
async def unknowns(panel: ThePanel) -> list[Json]:
    """The groups that wait for a name, the latest first."""
    return [
        {"group": group.id, "seen": group.seen, "pictures": list(map(picture_url, group.pictures))}
        for group in await panel.waiting_groups()
    ]


@router.post("/unknowns/dismiss")
async def dismiss(
    panel: ThePanel, group: Annotated[Id, Body()], dismissed: Annotated[bool, Body()] = True
) -> Change:
    """Stop showing a group, or show it again. Its object stays unknown."""
    groups = await panel.library.use(browsing.groups)
    if not (found := next((one for one in groups if one.id == group), None)):
        raise NoveltyError(f"there is no group {group}")
    await asyncio.to_thread(panel.library.log.set_dismissed, found.pictures[0], dismissed)
    if not dismissed:
        return Change(message=f"group {group} is waiting again")
    back = Undo(path="/api/unknowns/dismiss", body={"group": group, "dismissed": False})
    return Change(message=f"dismissed group {group}", undo=back)


async def _teach(panel: Panel, label: str, target: Target, force: bool) -> Change:
    target.check(label)
    taught = await panel.teach(label, target, force)
    return Change(
        message=taught.message,
        undo=Undo.of_lesson(taught.lesson) if taught.views else None,
        picture=f"data:image/jpeg;base64,{b64encode(taught.jpeg).decode()}",
    )


def _as_jpeg(upload: bytes, *, keep_size: bool) -> bytes:
    """Return a photo of any format as an upright JPEG."""
    try:
        image = decode_photo(upload)
    except (BrokenFrameError, OSError) as error:
        raise NoveltyError(f"the picture cannot be used: {error}") from error
    image = image if keep_size else shrink_to_fit(image, MAX_PHOTO_SIDE_PX)
    return to_jpeg(image, LESSON_JPEG_QUALITY)
