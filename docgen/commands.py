"""Generates the reference of the `novelty` command from its options' help texts."""

from collections.abc import Iterator
from enum import Enum
from inspect import signature
from typing import Any, get_args

from typer.main import get_command

from docgen.markdown import page, table
from novelty_ros.cli import COMMANDS, build_app
from novelty_ros.cli.replay_options import OPTIONS

INTRODUCTION = """\
`novelty teach` calls a running learner node. All other commands work
[without ROS](../install.md#without-ros). Every command prints its options with `--help`.

Results go to standard output. Progress and other messages go to standard error. Bad input gives one
line with the cause and exit status 1, and a mistake in the options gives exit status 2. A broken
picture or frame is skipped, named and counted.

*The nodes' store* is `$ROS_HOME/novelty/store.db`, and `ROS_HOME` is `~/.ros` unless you set it.
It is the default for `--store`, except in `replay`, `evaluate` and `store erase`, because a test or
an erasure must not depend on who runs it. A store that does not exist yet counts as empty, but
`evaluate` and the commands that only correct or move a store refuse it."""
SHARED_TEXT = """\
The commands that play a recording share these options. [Replay](replay.md) explains them. An option
that has the name of a node's parameter overrides that parameter in `--params`."""
SHARED = OPTIONS.keys() - {"source"}
HEADER = "argument or option", "default", "meaning"


def all_commands() -> dict[str, Any]:
    """Return each command that can be run, by its full name, such as `novelty store list`."""
    return dict(_leaves("novelty", get_command(build_app(loaded=COMMANDS))))


def commands_page() -> str:
    """Return the text of the page."""
    commands = all_commands()
    index = [(f"[`{name}`](#{name.replace(' ', '-')})", c.help) for name, c in commands.items()]
    blocks = [INTRODUCTION, table(("command", "purpose"), index)]
    for name, command in commands.items():
        blocks += _section(name, command)
    replay = commands["novelty replay"]
    shared = [_row(replay, option) for option in replay.params if option.name in SHARED]
    blocks += ["## Options for recordings", SHARED_TEXT, table(HEADER, shared)]
    return page("Commands", blocks)


def _leaves(name: str, command: Any) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
        return
    for word, subcommand in command.commands.items():
        yield from _leaves(f"{name} {word}", subcommand)


def _section(name: str, command: Any) -> list[str]:
    plays_recording = {parameter.name for parameter in command.params} >= SHARED
    own = [p for p in command.params if not (plays_recording and p.name in SHARED)]
    own.sort(key=_is_option)
    usage = [
        _spelling(p) if p.required else f"[{_spelling(p)}]"
        for p in own
        if p.required or not _is_option(p)
    ]
    return [
        f"## {name}",
        command.help,
        f"    {' '.join([name, *usage])} [OPTIONS]",
        table(HEADER, [_row(command, parameter) for parameter in own]),
        "It also takes the [options for recordings](#options-for-recordings)." * plays_recording,
    ]


def _is_option(parameter: Any) -> bool:
    return bool(parameter.param_type_name == "option")


def _spelling(parameter: Any) -> str:
    """Return how a parameter is written, such as `--store FILE` or `PATHS...`."""
    value = parameter.metavar or parameter.name.upper().rpartition("_")[2]
    if not _is_option(parameter):
        name = parameter.metavar or parameter.name.upper()
        return str(name.removesuffix("...") + "..." * (parameter.nargs == -1))
    names = ", ".join([*parameter.opts, *parameter.secondary_opts])
    return names if parameter.is_flag else f"{names} {value}"


def _row(command: Any, parameter: Any) -> tuple[str, str, str]:
    annotation = signature(command.callback).parameters[parameter.name].annotation
    choices = ", ".join(f"`{choice}`" for choice in _choices(annotation))
    meaning = f"{parameter.help} One of {choices}." if choices else parameter.help
    return f"`{_spelling(parameter)}`", _default(parameter), meaning


def _choices(annotation: Any) -> list[str]:
    """Return the values of the enumeration that is somewhere in an annotation."""
    if isinstance(annotation, type(Enum)):
        return [member.value for member in annotation.__members__.values()]
    return [choice for part in get_args(annotation) for choice in _choices(part)]


def _default(parameter: Any) -> str:
    default = parameter.default
    if parameter.required:
        return "required"
    if isinstance(parameter.show_default, str):
        return parameter.show_default
    if isinstance(default, bool):
        return "on" if default else ""
    if default is None or default == "":
        return ""
    return f"`{default.value if isinstance(default, Enum) else default}`"
