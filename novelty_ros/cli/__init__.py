"""The `novelty` command.

Each subcommand is in the module of the same name. Only the one that is run is imported, so that
`novelty --help` loads nothing slow.
"""

import atexit
import gc
import sys
from collections.abc import Container
from importlib import import_module

import typer

from novelty_ros.cli.terminal import say
from novelty_ros.errors import NoveltyError
from novelty_ros.library_limits import (
    leave_the_cores_to_torch,
    limit_kernel_caches,
    share_the_processor,
)

COMMANDS = {
    "serve": "Watch a camera or a recording, and teach and check it from a browser.",
    "teach": "Teach the running learner the only object in view, or one that you choose.",
    "learn": "Learn from a folder of pictures for each label, or from a data set with boxes.",
    "classify": "Classify each whole picture, or find its objects and check rules on them.",
    "evaluate": "Measure a store and its rules on labelled pictures. The store is not changed.",
    "replay": "Run a recording through perception and the rules. The store is not changed.",
    "adapt": "Learn how the taught things look to this camera, from pictures with no labels.",
    "train": "Fine-tune a backbone to tell apart labels that differ only in details.",
    "bench": "Measure how fast this computer gets through a recording from your camera.",
    "fetch": "Fetch the networks' weights now, for a robot that will have no network.",
    "rules": "Check a rule file, or draft one from a recording.",
    "store": "Look into a store, correct it, or move it.",
}


def build_app(loaded: Container[str | None]) -> typer.Typer:
    """Return the application. Commands that are not in `loaded` only appear in its help."""
    app = typer.Typer(
        help='Perception that says "I don\'t know", learns while it runs, and checks rules.',
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for name, summary in COMMANDS.items():
        if name not in loaded:
            app.command(name, help=summary)(lambda: None)
        elif isinstance(command := getattr(import_module(f"{__name__}.{name}"), name), typer.Typer):
            app.add_typer(command, name=name, help=summary)
        else:
            app.command(name, help=summary)(command)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run the command. A NoveltyError or OSError is printed as one line, with exit status 1."""
    arguments = sys.argv[1:] if arguments is None else arguments
    atexit.register(gc.freeze)  # The last collection would only scan all of torch's objects.
    requested = next((word for word in arguments if not word.startswith("-")), None)
    leave_the_cores_to_torch()
    if requested == "serve":
        share_the_processor()
        limit_kernel_caches()
    app = build_app(loaded=[requested])
    try:
        app(arguments, prog_name="novelty")
    except (NoveltyError, OSError) as error:
        say(f"error: {error}")
        sys.exit(1)
