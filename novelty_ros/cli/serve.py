"""The `novelty serve` command."""

import os
import signal
from contextlib import closing
from pathlib import Path
from threading import Event
from typing import Annotated, Any

import typer

from novelty_ros.cli.options import default_store
from novelty_ros.cli.replay_options import with_replay_config
from novelty_ros.config.documents import expand_path
from novelty_ros.config.settings import MonitorSettings, PanelSettings
from novelty_ros.panel.local.sources import Player, open_source
from novelty_ros.panel.local.station import LocalStation
from novelty_ros.panel.panel import Panel
from novelty_ros.panel.server import listen, serving
from novelty_ros.replay.config import ReplayConfig

DEFAULTS, FIELDS = PanelSettings(), PanelSettings.model_fields
SOURCE_HELP = "A webcam's number, an RTSP address, a video, a bag or a folder of pictures."
RULES_HELP = "The rule file. By default the panel makes one beside the store."


def _mqtt_option(name: str, metavar: str) -> Any:
    text = MonitorSettings.model_fields[name].description
    return typer.Option(metavar=metavar, help=text, rich_help_panel="MQTT")


@with_replay_config
def serve(
    config: ReplayConfig,
    source: Annotated[str, typer.Argument(metavar="SOURCE", help=SOURCE_HELP)],
    rules: Annotated[Path | None, typer.Option(metavar="FILE", help=RULES_HELP)] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help=FIELDS["panel_host"].description)
    ] = DEFAULTS.panel_host,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help=FIELDS["panel_port"].description)
    ] = DEFAULTS.panel_port,
    mqtt_broker: Annotated[str | None, _mqtt_option("mqtt_broker", "ADDRESS")] = None,
    mqtt_topic: Annotated[str | None, _mqtt_option("mqtt_topic", "TOPIC")] = None,
    mqtt_user: Annotated[str | None, _mqtt_option("mqtt_user", "NAME")] = None,
    mqtt_ca_file: Annotated[str | None, _mqtt_option("mqtt_ca_file", "FILE")] = None,
) -> None:
    """Serve the panel until Ctrl-C, and print its address."""
    frames = open_source(source, config)
    if isinstance(frames, Player) and config.monitor.mqtt_broker and mqtt_broker is None:
        # A robot's parameter file must not make a recording's verdicts drive its plant.
        config.reporter.say("a recording is published to MQTT only with --mqtt-broker")
        mqtt_broker = ""
    config.monitor = config.monitor.overridden(
        mqtt_broker=mqtt_broker,
        mqtt_topic=mqtt_topic,
        mqtt_user=mqtt_user,
        mqtt_ca_file=mqtt_ca_file,
    )
    store = config.store_path or default_store(config.namespace)
    rules = rules or (expand_path(config.monitor.rules) if config.monitor.rules else None)
    stopping, panel = Event(), Panel()
    with closing(listen(PanelSettings.checked({"panel_host": host, "panel_port": port}))) as socket:
        panel.station = station = LocalStation(frames, config, store, rules, panel)
        with closing(station), serving(panel, socket, host, store) as address:
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: stopping.set())
            config.reporter.say("open this address in a browser, and stop with Ctrl-C:")
            print(address, flush=True)
            stopping.wait()
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # A second Ctrl-C does not wait.
    if station.is_blocked:  # Python's own exit would abort a thread that is in a C++ library.
        os._exit(0)
