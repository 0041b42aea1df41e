"""The `novelty teach` command."""

import re
from decimal import Decimal
from typing import Annotated

import typer

from novelty_ros.errors import NoveltyError, printable
from novelty_ros.learning.target import Target, checked_place
from novelty_ros.types.labels import checked_label
from novelty_ros.types.time import SECOND


def teach(
    label: Annotated[
        str, typer.Argument(help="What to call it, or an attribute such as colour=red.")
    ],
    object_id: Annotated[
        int | None,
        typer.Option("--id", min=1, max=2**63, help="The object, as the overlay shows it."),
    ] = None,
    group: Annotated[
        int | None,
        typer.Option(min=1, max=2**63, help="A group of unknowns, as the contact sheet shows it."),
    ] = None,
    point: Annotated[
        str | None, typer.Option(metavar="X,Y", help="A point on the object, in pixels.")
    ] = None,
    box: Annotated[
        str | None,
        typer.Option(metavar="LEFT,TOP,WIDTH,HEIGHT", help="The object's box, in pixels."),
    ] = None,
    negative: Annotated[
        bool, typer.Option("--not", help="The object was given this label by mistake.")
    ] = False,
    seconds: Annotated[
        float | None,
        typer.Option(help="Watch the scene for this long, and teach all of it as background."),
    ] = None,
    stamp: Annotated[
        str | None, typer.Option(metavar="SECONDS", help="The header stamp of a frame.")
    ] = None,
    everything: Annotated[
        bool,
        typer.Option("--all", help="Teach every object that is not known as background."),
    ] = False,
    force: Annotated[
        bool,
        typer.Option("--force", help="Teach it even if it is blank, or looks like another label."),
    ] = False,
    camera: Annotated[
        str | None, typer.Option(metavar="NAME", help="The camera, if there are several.")
    ] = None,
    namespace: Annotated[str, typer.Option(metavar="NAME", help="The nodes' namespace.")] = "/",
    timeout: Annotated[
        float, typer.Option(min=0, max=3600, help="Seconds to wait for the learner.")
    ] = 10.0,
) -> None:
    """Call the running learner's teach service, and print its reply."""
    label = checked_label(label)
    stamp_ns = None if stamp is None else _parse_stamp(stamp)
    place = checked_place(_parse_numbers("--point", point), _parse_numbers("--box", box))
    target = Target(object_id, stamp_ns, camera, everything, group, place, seconds, negative)
    target.check(label)
    try:
        from novelty_ros.ros.teach_client import call_teach
    except ImportError as error:
        raise NoveltyError(
            f"`teach` needs ROS 2 and this package's messages; source your workspace ({error})"
        ) from error
    print(printable(call_teach(label, target, force, namespace, timeout)))


def _parse_numbers(option: str, text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(part) for part in text.split(",")]
    except ValueError as error:
        raise NoveltyError(f"{option} is {text!r}; give numbers with commas between") from error


def _parse_stamp(seconds: str) -> int:
    # Decimal is needed, because a float cannot hold today's date to the nanosecond.
    if not re.fullmatch(r"\d{1,10}(\.\d*)?", seconds) or not 0 < Decimal(seconds) < 2**31:
        raise NoveltyError(f"--stamp is {seconds!r}; give seconds above 0, as in 1767225600.25")
    return int(Decimal(seconds) * SECOND)
