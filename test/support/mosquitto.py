"""A real Mosquitto on loopback, and subscribers to it."""

import getpass
import json
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from waiting import until


class Mosquitto:
    """A broker that keeps its retained messages on disk, as Debian's does."""

    def __init__(self, program, folder):
        self._program, self.folder, self._stack = program, folder, ExitStack()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.address, self.process = f"127.0.0.1:{self.port}", None

    def start(self, *settings):
        lines = [f"user {getpass.getuser()}", f"listener {self.port} 127.0.0.1"]
        lines += ["persistence true", f"persistence_location {self.folder}/"]
        (file := self.folder / "mosquitto.conf").write_text(
            "\n".join([*lines, *(settings or ["allow_anonymous true"]), ""])
        )
        with (log := self.folder / "mosquitto.log").open("wb") as output:
            self.process = subprocess.Popen([self._program, "-c", file], stderr=output)
        until(lambda: " running" in log.read_text() or self.process.poll(), "the broker to start")
        assert self.process.poll() is None, log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        if self.process:
            self.kill()
        self._stack.close()

    def listen(self):
        """Return what a subscriber to all topics hears from now on, which grows by itself."""
        return self._stack.enter_context(self._subscribed())

    def retained(self):
        """Return the retained payloads by topic, as a new subscriber gets them."""
        with self._subscribed() as heard:
            return {m.topic: json.loads(m.payload) for m in list(heard.messages) if m.retain}

    @contextmanager
    def _subscribed(self):
        heard, marker, marked = Heard(), f"marker/{time.monotonic_ns()}", []

        def on_message(client, _, message):
            (marked if message.topic.startswith("marker/") else heard.messages).append(message)

        client = Client(CallbackAPIVersion.VERSION2, reconnect_on_failure=False)
        client.on_message = on_message
        client.connect("127.0.0.1", self.port)
        client.subscribe("#")
        client.publish(marker)  # It comes back after all retained messages.
        client.loop_start()
        try:
            until(lambda: marker in [message.topic for message in marked], "the subscription")
            yield heard
        finally:
            client.disconnect()
            client.loop_stop()


class Heard:
    def __init__(self):
        self.messages = []

    def all(self, topic):
        return [json.loads(m.payload) for m in list(self.messages) if m.topic == topic]

    def last(self, topic):
        return (self.all(topic) or [None])[-1]
