"""A non-blocking connection to an MQTT broker, for one retained topic with a will."""

import os
import ssl
import sys
from contextlib import suppress
from threading import Thread
from typing import Any
from urllib.parse import urlsplit

from paho.mqtt.client import Client, MQTTMessageInfo, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from novelty_ros.config.documents import expand_path
from novelty_ros.config.settings import MQTT_PASSWORD_VARIABLE, MonitorSettings
from novelty_ros.config.tuning.outputs import MqttTuning
from novelty_ros.errors import NoveltyError, printable
from novelty_ros.outputs.names import digest

DEFAULT_PORTS = {"mqtt": 1883, "mqtts": 8883}


class Broker:
    """A broker's address, and what is needed to log in to it."""

    def __init__(self, settings: MonitorSettings) -> None:
        """Raises NoveltyError if the certificate file cannot be used."""
        self.address, self._user = settings.mqtt_broker, settings.mqtt_user
        parts = urlsplit(self.address)
        self._host, self._port = str(parts.hostname), parts.port or DEFAULT_PORTS[parts.scheme]
        ca_file = expand_path(settings.mqtt_ca_file) if settings.mqtt_ca_file else None
        try:
            is_secure = parts.scheme == "mqtts"
            self._tls = ssl.create_default_context(cafile=ca_file) if is_secure else None
        except (OSError, ValueError) as error:
            raise NoveltyError(f"cannot read certificates from {ca_file}: {error}") from error

    def connect(self, client: Client, keepalive_s: int) -> None:
        """Start the client's thread, which connects and keeps reconnecting."""
        if self._user:
            client.username_pw_set(self._user, os.environ.get(MQTT_PASSWORD_VARIABLE))
        if self._tls:
            client.tls_set_context(self._tls)
        client.connect_async(self._host, self._port, keepalive_s, clean_start=True)
        client.loop_start()


class RetainedTopic:
    """A retained topic that falls back to a safe payload when this process or its network dies.

    MQTT allows one will for each connection, so every such topic has a connection of its own.
    """

    def __init__(self, broker: Broker, topic: str, will: str, tuning: MqttTuning) -> None:
        self.connected = False
        self.problem: str | None = f"connecting to the MQTT broker {broker.address}"
        self._broker, self._topic, self._will, self._tuning = broker, topic, will, tuning
        self._last_event: MQTTMessageInfo | None = None
        self._expiring = Properties(PacketTypes.PUBLISH)
        self._expiring.MessageExpiryInterval = tuning.expiry_s
        # With the same id, a restarted monitor ends its predecessor's connection. That one's will
        # is then published at once, and not later, over the new status.
        client = Client(CallbackAPIVersion.VERSION2, f"novelty{digest(topic)}", protocol=MQTTv5)
        client.will_set(topic, will, qos=1, retain=True)
        client.reconnect_delay_set(max_delay=tuning.max_reconnect_delay_s)
        client.on_connect, client.on_connect_fail = self._on_connect, self._on_connect_fail
        client.on_disconnect, client.on_publish = self._on_disconnect, self._on_publish
        self._client = client
        broker.connect(client, tuning.keepalive_s)

    def publish(self, payload: str, *, says_ok: bool) -> None:
        """Replace the retained message, if there is a connection.

        This uses QoS 0, so neither paho nor the broker keeps an `ok` to deliver it late. An `ok`
        also expires, because a broker that crashes may restore it from disk without the will.
        """
        if self.connected:
            expiry = self._expiring if says_ok else None
            self._client.publish(self._topic, payload, retain=True, properties=expiry)

    def send_event(self, topic: str, payload: str) -> None:
        """Publish on another topic, at least once and not retained."""
        self._last_event = self._client.publish(topic, payload, qos=1)

    def close(self) -> Thread:
        """Start to disconnect, and return the thread that does it. Publish a safe payload first."""
        closing = Thread(target=self._disconnect, daemon=True)
        closing.start()
        return closing

    def _disconnect(self) -> None:
        if self._last_event and self.connected:
            with suppress(RuntimeError):  # paho raises this if the event had no connection.
                self._last_event.wait_for_publish(self._tuning.max_close_s)
        self._client.disconnect()
        self._client.loop_stop()

    def _on_connect(
        self, client: Client, userdata: Any, flags: Any, reason: ReasonCode, properties: Any
    ) -> None:
        if reason.is_failure:
            self._report(f"refuses the connection: {reason}")
            return
        # This replaces whatever an earlier run left. Its reply says whether we may publish here.
        client.publish(self._topic, self._will, qos=1, retain=True)
        self.connected, self.problem = True, None

    def _on_connect_fail(self, *_: Any) -> None:
        # paho passes no cause, but calls this while it handles the exception.
        self._report(f"cannot be reached: {sys.exc_info()[1]}")

    def _on_disconnect(self, *_: Any) -> None:
        if self.connected:
            self.connected = False
            self._report("was lost; it may be down, or another monitor may use the same topic")

    def _on_publish(
        self, client: Client, userdata: Any, number: int, reason: ReasonCode, properties: Any
    ) -> None:
        if reason.is_failure:
            self._report(f"refuses a message: {reason}")

    def _report(self, what: str) -> None:
        self.problem = printable(f"the MQTT broker {self._broker.address} {what}")
