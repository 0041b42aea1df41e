"""MQTT against a real Mosquitto: the output alone, and `novelty serve`."""

import signal
import subprocess
from contextlib import ExitStack, closing

import pytest
from kit_camera import part
from samples import SMALL_BACKBONE, ns, save
from waiting import until

from demo.browser import Served
from novelty_ros.config.settings import MQTT_PASSWORD_VARIABLE, MonitorSettings
from novelty_ros.config.tuning.outputs import MqttTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.outputs.mqtt import MqttOutput
from novelty_ros.outputs.status import Status
from novelty_ros.types.verdict import RuleState, Verdict

OK, VIOLATED = RuleState.OK, RuleState.VIOLATED


def status(**states):
    return Status({rule: [Verdict(rule, "a/+#", state, "why")] for rule, state in states.items()})


@pytest.fixture
def connect(broker):
    with ExitStack() as stack:

        def connect(tuning=MqttTuning(), **settings):
            settings = MonitorSettings(**{"mqtt_broker": broker.address} | settings)
            return stack.enter_context(closing(MqttOutput(settings, "/", tuning)))

        yield connect


def publish_until(output, shown, happened):
    return until(lambda: output.publish(shown) or happened())


def is_true(broker, topic="novelty/ok"):
    return lambda: broker.retained().get(topic) is True


def test_events_wait_for_an_absent_broker_and_an_earlier_ok_does_not(broker, connect):
    output = connect(MqttTuning(max_waiting_events=30, max_reconnect_delay_s=1))
    publish_until(output, status(kit=OK), lambda: "Connection refused" in output.problem)
    for number in range(40):
        output.add_events([Verdict("kit", "front", VIOLATED, "why", value=number)], ns(number))
        output.publish(status(kit=OK))
    broker.start()
    heard = broker.listen()
    until(lambda: not output.problem, "the connections")
    publish_until(output, status(kit=VIOLATED), lambda: len(heard.all("novelty/events")) >= 30)
    events = [(event["value"], event["stamp"]) for event in heard.all("novelty/events")]
    assert events == [(number, number) for number in range(10, 40)]
    assert not any(heard.all("novelty/ok") + [s["ok"] for s in heard.all("novelty/status")])
    assert "novelty/events" not in broker.retained()


def test_a_broker_that_hangs_blocks_no_call_and_is_found_again(broker, connect):
    broker.start()
    output = connect()
    publish_until(output, status(kit=OK), is_true(broker))
    broker.process.send_signal(signal.SIGSTOP)
    large = Status({"kit": [Verdict("kit", "", VIOLATED, "why" * 100_000)]})
    for _ in range(50):  # This is more than the sockets hold, so a call that waited would hang.
        output.publish(large)
    until(lambda: output.problem, "the keep alive to run out")
    connect(mqtt_topic="other").close()
    broker.process.send_signal(signal.SIGCONT)
    heard = broker.listen()
    publish_until(output, status(kit=OK), lambda: heard.last("novelty/ok") and not output.problem)


def test_an_ok_that_a_crashed_broker_restores_from_disk_expires(broker, connect):
    broker.start()
    output = connect()
    publish_until(output, status(kit=OK), is_true(broker, "novelty/rules/kit/ok"))
    saved = broker.folder / "mosquitto.db"
    broker.process.send_signal(signal.SIGUSR1)
    publish_until(output, status(kit=OK), saved.exists)
    broker.kill()
    assert b'"ok": true' in saved.read_bytes()
    output.close()
    broker.start()
    until(lambda: not any(v is True or (v and v["ok"]) for v in broker.retained().values()))


def test_rules_past_the_limit_count_for_all_and_are_in_the_status(broker, connect):
    broker.start()
    output, shown = connect(MqttTuning(max_rule_topics=1)), status(a=OK, b=VIOLATED)
    publish_until(output, shown, lambda: "only the first 1 rules" in (output.problem or ""))
    publish_until(output, shown, is_true(broker, "novelty/rules/a/ok"))
    retained = publish_until(
        output,
        shown,
        lambda: (now := broker.retained()).get("novelty/status", {}).get("rules") and now,
    )
    assert (retained["novelty/ok"], "novelty/rules/b/ok" in retained) == (False, False)
    assert retained["novelty/status"]["rules"]["b"]["verdicts"][0]["camera"] == "a/+#"


def test_a_login_over_tls_and_each_refusal_with_its_cause(broker, connect, monkeypatch):
    def refused(words, **settings):
        output = connect(**secure | settings)
        assert "s3cret" not in until(lambda: words in (output.problem or "") and output.problem)
        output.close()

    key, certificate, users, rights = (broker.folder / n for n in ("key", "crt", "users", "acl"))
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=plc"
    names = "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    subprocess.run(["mosquitto_passwd", "-b", "-c", users, "ana", "s3cret"], check=True)
    rights.write_text("user ana\ntopic readwrite novelty/#\n")
    tls = f"certfile {certificate}", f"keyfile {key}"
    broker.start(*tls, f"password_file {users}", f"acl_file {rights}")
    secure = {"mqtt_broker": f"mqtts://{broker.address}", "mqtt_user": "ana"}
    secure["mqtt_ca_file"] = str(certificate)

    monkeypatch.setenv(MQTT_PASSWORD_VARIABLE, "not s3cret")
    refused("refuses the connection: Not authorized")
    monkeypatch.setenv(MQTT_PASSWORD_VARIABLE, "s3cret")
    refused("certificate verify failed", mqtt_ca_file="")
    refused("refuses a message: Not authorized", mqtt_topic="forbidden")
    with pytest.raises(NoveltyError, match="cannot read certificates from"):
        connect(**secure | {"mqtt_ca_file": str(users)})
    output = connect(**secure)
    until(lambda: not output.problem, "the login")


def test_serve_publishes_its_verdicts_and_takes_them_back(broker, tmp_path):
    def write_rule(text):
        rules.write_text(f"rules: [{{name: few things, count: {{max: {text}}}}}]")

    def says(words):
        return lambda: words in (heard.last("cell 1/status") or {}).get("why", "")

    broker.start()
    heard, rules = broker.listen(), tmp_path / "rules.yaml"
    save(tmp_path / "frames/0.png", part("red"))
    write_rule(1)
    options = "--regions", "frame", "--backbone", SMALL_BACKBONE, "--rules", rules
    options += "--mqtt-broker", broker.address, "--mqtt-topic", "cell 1"
    with closing(Served(tmp_path, tmp_path / "frames", *options)) as served:
        until(lambda: heard.last("cell 1/rules/few_things/ok"), "a first ok")
        write_rule("many")
        until(says("rules.yaml:1"), "the bad file")
        until(lambda: heard.last("cell 1/ok") is False)
        write_rule(0)
        until(says("few things: count"), "the violation")
    assert served.process.returncode == 0
    until(lambda: heard.all("cell 1/events")[-1]["why"] == "the monitor stopped")
    assert heard.all("cell 1/events")[0]["value"] == 1
    until(says("the monitor"), "the stop")
    retained = broker.retained()
    assert retained.pop("cell 1/status")["state"] == "no_data"
    assert retained == {"cell 1/ok": False, "cell 1/rules/few_things/ok": False}
    assert "Traceback" not in served.log()


def test_a_recording_is_not_published_to_the_broker_of_a_parameter_file(broker, tmp_path):
    broker.start()
    save(tmp_path / "frames/0.png", part("red"))
    (params := tmp_path / "params.yaml").write_text(
        f"novelty_monitor: {{ros__parameters: {{mqtt_broker: '{broker.address}'}}}}"
    )
    with closing(Served(tmp_path, tmp_path / "frames", "--params", params)) as served:
        assert "only with --mqtt-broker" in served.log()
    assert broker.retained() == {}
