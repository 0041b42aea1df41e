"""The outputs' topics, status, heartbeat and settings, with no broker and no ROS."""

import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from samples import ns, scene
from waiting import until

from novelty_ros.config.settings import MonitorSettings
from novelty_ros.config.tuning.outputs import OutputsTuning
from novelty_ros.errors import NoveltyError
from novelty_ros.outputs.heartbeat import STALLED, STOPPED, Heartbeat
from novelty_ros.outputs.names import digest, rule_topics
from novelty_ros.outputs.status import Status
from novelty_ros.pipeline.monitoring import MonitoringService
from novelty_ros.rules.rule import parse_rules

FEW = {"name": "few", "count": {"max": 1}}
REAR = {"name": "rear", "count": {"max": 2}, "camera": "rear"}


def monitoring_of(*rules, **settings):
    return MonitoringService(parse_rules(list(rules)), MonitorSettings(**settings))


def status_for(*things):
    monitoring = monitoring_of(FEW)
    monitoring.judge(scene(*things), ns(1))
    return Status.of(monitoring, ns(1))


def true_flags(monitoring, seconds):
    return {topic for topic, is_ok in Status.of(monitoring, ns(seconds)).flags.items() if is_ok}


@given(st.sets(st.text(min_size=1) | st.text("aA1_ /+#", min_size=1, max_size=4)))
@example({"a b", "a_b", "a/b", "a+b", "#", "набор", "套件", "4 bolts", "x" * 300, "x" * 301})
@example({"a/b", f"a_b_{digest('a/b')}", f"a b {digest('a/b')}"})
def test_any_names_get_valid_topics_that_differ(names):
    topics = rule_topics(tuple(names)).values()
    assert len(set(topics)) == len(names)
    assert all(re.fullmatch("rules/[A-Za-z](_?[A-Za-z0-9]){0,80}/ok", topic) for topic in topics)


def test_a_plain_name_is_its_topic_and_no_rule_takes_over_anothers():
    assert rule_topics(("the kit is complete", "no_cart", "4 M6 bolts", "набор")) == {
        "the kit is complete": "rules/the_kit_is_complete/ok",
        "no_cart": "rules/no_cart/ok",
        "4 M6 bolts": f"rules/M6_bolts_{digest('4 M6 bolts')}/ok",
        "набор": f"rules/rule_{digest('набор')}/ok",
    }
    assert "rules/no_cart/ok" not in rule_topics(("no_cart", "no cart")).values()


def test_a_flag_is_true_only_while_every_camera_of_its_rule_is_ok():
    monitoring = monitoring_of(FEW, REAR, cameras="front, rear")
    assert true_flags(monitoring, 0) == set()
    monitoring.judge(scene("mug", camera="rear"), ns(1))
    assert true_flags(monitoring, 1) == {"rules/rear/ok"}
    monitoring.judge(scene("mug"), ns(2))
    assert true_flags(monitoring, 2) == {"ok", "rules/few/ok", "rules/rear/ok"}
    assert true_flags(monitoring, 3.5) == set(), "the rear camera is silent"
    monitoring.judge(scene("mug", "mug", camera="rear", stamp=3), ns(4))
    assert true_flags(monitoring, 4) == {"rules/rear/ok"}


def test_new_rules_are_false_until_judged_and_no_rules_are_never_ok():
    monitoring = monitoring_of(FEW)
    monitoring.judge(scene("mug"), ns(1))
    monitoring.switch_rules(parse_rules([FEW | {"count": {"max": 0}}]))
    assert true_flags(monitoring, 1) == set()
    monitoring.switch_rules([])
    monitoring.judge(scene("mug"), ns(2))
    assert Status.of(monitoring, ns(2)).flags == {"ok": False}


def test_a_problem_withdraws_each_ok_and_keeps_each_violation():
    (verdict,) = status_for("mug").distrusted("a bad file").verdicts
    assert (verdict.state, verdict.why, verdict.value) == ("no_data", "a bad file", None)
    violated = status_for("mug", "mug")
    assert violated.distrusted("a bad file").verdicts == violated.verdicts


def test_each_change_is_published_once_and_nothing_follows_the_stop():
    published = []
    heartbeat = Heartbeat([published.append], OutputsTuning(heartbeat_s=1e3, valid_for_s=1e3))
    for mugs in (1, 1, 2, 2, 1):
        heartbeat.update(status_for(*["mug"] * mugs))
    heartbeat.close()
    heartbeat.update(status_for("mug"))
    assert [status.verdicts[0].state for status in published] == ["ok", "violated", "ok", "no_data"]
    assert published[-1].problem == STOPPED


def test_the_status_is_repeated_and_a_stalled_monitor_loses_its_ok():
    published, good = [], status_for("mug")
    tuning = OutputsTuning(heartbeat_s=0.02, valid_for_s=0.5, recovery_s=0.2)
    heartbeat = Heartbeat([published.append], tuning)
    until(lambda: heartbeat.update(good) or published.count(good) > 2, "repetitions")
    until(lambda: published[-1].problem == STALLED, "the watchdog")
    heartbeat.update(good)
    assert published[-1].flags == {"ok": False, "rules/few/ok": False}, "its scene may be old"
    until(lambda: heartbeat.update(good) or published[-1] == good, "the recovery")
    heartbeat.close()


@pytest.mark.parametrize(
    ("given", "address"),
    [
        ("plc-7.local", "mqtt://plc-7.local"),
        ("10.0.0.2:1884", "mqtt://10.0.0.2:1884"),
        ("mqtts://[::1]:8884/", "mqtts://[::1]:8884"),
    ],
)
def test_a_brokers_address_is_completed(given, address):
    assert MonitorSettings(mqtt_broker=given).mqtt_broker == address


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        *[
            ({"mqtt_broker": address}, "no broker's address")
            for address in ("http://plc", "plc/cell", "plc:port", "a..b", "a b", "mqtt://")
        ],
        ({"mqtt_broker": "plc:70000"}, "out of range"),
        ({"mqtt_broker": "plc:0"}, "port is 0"),
        ({"mqtt_broker": "mqtt://ana:s3cret@plc"}, "NOVELTY_MQTT_PASSWORD"),
        ({"mqtt_broker": "ana:s3cret/@#s3cret@plc"}, "NOVELTY_MQTT_PASSWORD"),
        ({"mqtt_broker": ["ana:s3cret@plc"]}, "valid string"),
        *[({"mqtt_topic": topic}, "may not") for topic in ("a/#", "a/+/b", "$SYS", "a\0")],
        ({"mqtt_topic": "cell/"}, "between two names"),
        ({"mqtt_broker": "plc", "mqtt_ca_file": "ca.pem"}, "must start with mqtts://"),
    ],
)
def test_a_bad_setting_is_refused_with_no_password_in_the_message(values, cause):
    with pytest.raises(NoveltyError, match=re.escape(cause)) as refusal:
        MonitorSettings().overridden(**values)
    assert "s3cret" not in str(refusal.value)
