"""The `novelty` command. Each command imports torch or ROS only when it runs."""

import sys

import typer

from novelty_ros.cli import rules, store
from novelty_ros.cli.adapt import adapt
from novelty_ros.cli.bench import bench
from novelty_ros.cli.classify import classify
from novelty_ros.cli.learn import learn
from novelty_ros.cli.replay import replay
from novelty_ros.cli.teach import teach
from novelty_ros.cli.terminal import say
from novelty_ros.cli.train import train
from novelty_ros.errors import NoveltyError

app = typer.Typer(
    help='Perception that says "I don\'t know", learns while it runs, and checks rules.',
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (learn, classify, adapt, train, replay, bench, teach):
    app.command()(command)
app.add_typer(rules.app, name="rules")
app.add_typer(store.app, name="store")


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="novelty")
    except (NoveltyError, OSError) as error:
        say(f"error: {error}")
        sys.exit(1)
