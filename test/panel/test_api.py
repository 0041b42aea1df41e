"""The panel's server and its station, in this process, with real requests."""

import json
import re
import socket
import stat
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path
from random import Random
from urllib.parse import urlencode, urlsplit

import pytest
from kit_camera import PASSWORD, number_of, part, pixels_of, tray
from mangling import CASES, mangled_json, mangled_text
from samples import SMALL_BACKBONE, encoded, save
from table import PLACES, table
from waiting import until
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from novelty_ros.config.settings import PanelSettings
from novelty_ros.panel.access import MAX_UPLOAD_BYTES
from novelty_ros.panel.local.sources import open_source
from novelty_ros.panel.local.station import LocalStation
from novelty_ros.panel.panel import Panel
from novelty_ros.panel.server import listen, serving
from novelty_ros.replay.config import ReplayConfig
from novelty_ros.store.lessons import Store

pytestmark = pytest.mark.usefixtures("shared_engine")


class Client:
    def __init__(self, address):
        self.address, self.port = address, urlsplit(address).port

    def send(self, path, body=None, **headers):
        """Return the response, with its body in `data`. A request with a body is a POST."""
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        if isinstance(body, dict):
            body, headers["Content-Type"] = json.dumps(body), "application/json"
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            response.data = response.read()
        return response

    def call(self, path, body=None, status=200):
        response = self.send(f"/api/{path}", body)
        assert response.status == status, response.data
        return response.data and json.loads(response.data)

    def until(self, path, happened=bool):
        def wanted():
            reply = self.send(f"/api/{path}")
            return reply.status != 503 and happened(found := json.loads(reply.data)) and [found]

        return until(wanted, f"/api/{path}")[0]

    def until_seen(self, *names):
        return self.until("scene", lambda scene: sorted(map(name_of, scene["objects"])) == [*names])

    def socket(self, **options):
        return connect(f"ws://127.0.0.1:{self.port}/api/live", **options)


def name_of(found):
    return found["label"] or found["state"]


@pytest.fixture
def serve(tmp_path):
    """Start a panel, by default on a folder with one frame, which is classified whole."""
    save(tmp_path / "frames/0.png", part("red"))
    with ExitStack() as stack:

        def serve(source=tmp_path / "frames", host="127.0.0.1", **options):
            options = {"regions": "frame", "backbone": SMALL_BACKBONE} | options
            config, panel, store = ReplayConfig(source, **options), Panel(), tmp_path / "store.db"
            panel.station = LocalStation(
                open_source(str(source), config), config, store, None, panel
            )
            stack.callback(panel.station.close)
            listener = listen(PanelSettings(panel_host=host, panel_port=0))
            return Client(stack.enter_context(serving(panel, listener, host, store)))

        yield serve


def test_the_scene_is_a_line_of_a_replay(serve, replay, tmp_path):
    client = serve()
    client.call("rules/add", {"name": "empty", "count": {"max": 0}})
    client.until_seen("untrained")
    line = client.until("scene", lambda scene: scene["verdicts"])
    options = "--regions", "frame", "--backbone", SMALL_BACKBONE
    (replayed,), _ = replay(
        tmp_path / "frames", *options, "--rules", f"{tmp_path}/store.db.rules.yaml"
    )
    assert line.keys() == replayed.keys()
    assert line["objects"][0].keys() == replayed["objects"][0].keys()
    assert line["verdicts"] == replayed["verdicts"]
    assert "there is frames" in client.call("scene?camera=rear", status=404)["detail"]


def test_no_malformed_request_fails_the_server_or_harms_the_store(serve, tmp_path):
    client, picture, random = serve(), encoded(part("red")), Random(0)
    client.until("scene")
    client.call("teach/picture?label=disc", picture)
    rule = {"name": "few", "count": {"label": "disc", "max": 1}, "zone": [0, 0, 50, 50]}
    queries = {
        "scene": {"camera": "frames"},
        "frame": {"camera": "frames"},
        "labels/examples": {"label": "disc", "limit": 5, "offset": 0},
        "history": {"rule": "few", "text": "a", "since": 0, "until": 9, "before": 5, "limit": 5},
        "history.csv": {"camera": "frames", "since": 0},
        "teach/picture": {"label": "junk", "point": [5, 5], "negative": False, "camera": "frames"},
    }
    bodies = {
        "teach/group": {"label": "junk", "group": 1, "force": False},
        "undo": {"lesson": 999},
        "unknowns/dismiss": {"group": 1, "dismissed": True},
        "labels/rename": {"label": "junk", "new_label": "rubbish"},
        "labels/forget": {"label": "junk"},
        "labels/set-aside": {"lesson": 999, "picture": 999, "aside": True},
        "rules/check": {"text": "rules: []"},
        "rules/save": {"text": "rules: []", "version": "0"},
        "rules/add": rule,
        "rules/kit": {"camera": "frames", "zone": [0, 0, 50, 50]},
        "rules/zone": {"name": "few", "zone": [0, 0, 50, 50]},
        "rules/reset": {"name": "few"},
        "rules/remove": {"name": "few"},
        "playback/step": {"seconds": 1},
    }
    failures = []
    for _ in range(CASES):
        path, body = random.choice([*queries, *bodies]), None
        if path in bodies:
            body = mangled_json(bodies[path], random)
        else:
            body = mangled_text(picture, random) if path == "teach/picture" else None
            query = urlencode(mangled_json(queries[path], random), True, errors="surrogatepass")
            path = f"{path}?{query}"
        if client.send(f"/api/{path}", body).status == 500:
            failures.append(f"{path:.150} {body!a:.150}")
    assert failures == []
    assert client.call("scene")["blind"] is None
    with closing(Store(tmp_path / "store.db", read_only=True)) as store:
        assert "disc" in store.labels()


def test_networks_that_cannot_load_are_explained_and_there_is_no_scene(serve):
    client = serve(backbone="no_such_model")
    status = client.until("status", lambda status: status["health"][0]["level"] == "error")
    assert "neither a folder nor" in status["health"][0]["message"]
    assert status["lamp"] == "no_data"
    client.call("scene", status=503)


def test_a_download_is_shown_while_it_runs(serve, tmp_path, monkeypatch):
    client = serve(backbone="no_such_model")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    (blobs := tmp_path / "models--maker--network/blobs").mkdir(parents=True)
    (blobs / "a.incomplete").write_bytes(bytes(1234))
    assert client.call("status")["downloads"] == {"maker/network": 1234}
    (blobs / "a.incomplete").rename(blobs / "a")
    assert client.call("status")["downloads"] == {}


def test_a_lesson_from_a_picture_can_be_denied_and_undone(serve):
    client = serve()
    client.until("scene")
    left, top = PLACES["red"].left - 25, PLACES["red"].top - 25
    box = f"box={left}&box={top}&box=110&box=110"
    client.call(f"teach/picture?label=disc&{box}", encoded(table("egg")))
    client.until_seen("disc")
    denial = client.call("teach/picture?label=disc&negative=true", client.send("/api/frame").data)
    assert "learned not 'disc'" in denial["message"]
    client.until_seen("unknown")
    client.call(denial["undo"]["path"].removeprefix("/api/"), denial["undo"]["body"])
    client.until_seen("disc")

    for query, body, words in [
        ("label=a", b"", "not a readable picture"),
        ("label=a", encoded(table(), ".jpg")[:900], "cut off"),
        ("label=%20", encoded(table()), "the label is empty"),
        ("label=a&box=300&box=0&box=50&box=50", encoded(table()), "reaches outside"),
        ("label=a&box=nan&box=0&box=50&box=50", encoded(table()), "finite"),
        ("label=a&point=5&point=5", encoded(table()), "give the object's box"),
    ]:
        assert words in client.call(f"teach/picture?{query}", body, 400)["detail"]
    assert client.call("labels") == [{"label": "disc", "examples": 1}]


def test_with_the_search_a_tap_outlines_and_the_rest_can_be_background(serve, tmp_path):
    save(tmp_path / "frames/0.png", table("red", "green"))
    client = serve(regions=None, backbone=None)
    client.until_seen("untrained", "untrained")
    client.call("rules/kit", {}, status=400)
    client.call("teach/picture?label=disc&point=80&point=90", client.send("/api/frame").data)
    client.until_seen("disc", "unknown")
    client.call("rules/kit", {})
    client.until("status", lambda status: status["lamp"] == "ok")
    with client.socket() as live:
        while "drawing" not in (status := json.loads(live.recv())):
            live.send("frames")
    (outline,) = (o["outline"] for o in status["drawing"]["objects"] if o["label"])
    corners = list(map(int, re.findall(r"\d+", outline)))
    assert all(
        26 < abs(complex(x - 80, y - 80)) < 34
        for x, y in zip(corners[::2], corners[1::2], strict=True)
    )
    client.call("teach/background", {"seconds": 0.1})
    client.until_seen("disc")


def test_a_recording_is_paused_stepped_and_looped(serve, tmp_path):
    for number in range(30):
        save(tmp_path / f"frames/{number}.png", tray("red", "green", number))
    client = serve()
    client.call("playback/pause", {"paused": True}, 204)

    def shown():
        stamp = client.until("scene")["stamp"]
        client.until("scene", lambda scene: abs(scene["stamp"] - stamp) > 0.5)
        return number_of(pixels_of(client.send("/api/frame").data))

    first = shown()
    for seconds, ahead in [(0, 1), (1, 11), (60, -first)]:
        client.call("playback/step", {"seconds": seconds}, 204)
        client.until("status", lambda s, n=first + ahead + 1: s["playback"]["frame"] == n)
        assert shown() == first + ahead
    client.call("playback/pause", {"paused": False}, 204)
    client.until("status", lambda status: status["playback"]["frame"] > 20)
    client.until("status", lambda status: status["playback"]["frame"] < 20)


def test_nothing_is_sent_or_encoded_for_a_browser_that_does_not_ask(serve):
    client = serve()
    client.until("scene")
    with client.socket() as live:
        live.recv()
        while live.send("frames") or "drawing" not in json.loads(live.recv()):
            pass
        assert pixels_of(live.recv()).shape == (110, 110, 3)
        before = client.call("status")["health"][-1]["figures"]
        stamp = client.call("scene")["stamp"]
        client.until("scene", lambda scene: scene["stamp"] > stamp + 1)
        assert client.call("status")["health"][-1]["figures"] == before
        with pytest.raises(TimeoutError):
            live.recv(timeout=0)


def test_other_sites_and_names_and_large_bodies_are_refused(serve, tmp_path):
    client = serve(backbone="no_such_model")
    own = f"localhost:{client.port}"
    assert client.send("/", Host=own, Origin=f"http://{own}").status == 200
    for headers in [
        {"Host": f"shop.example:{client.port}"},
        {"Host": "127.0.0.1.shop.example"},
        {"Origin": "http://shop.example"},
        {"Origin": f"http://127.0.0.1:{client.port + 1}"},
        {"Origin": "null"},
    ]:
        assert client.send("/api/status", **headers).status == 403
        assert (
            client.send("/api/rules/add", {"name": "a", "count": {"max": 0}}, **headers).status
            == 403
        )
    with pytest.raises(InvalidStatus, match="403"), client.socket(origin="http://shop.example"):
        pass
    too_long = {"Content_Length": str(MAX_UPLOAD_BYTES + 1)}
    assert client.send("/api/teach/picture?label=a", b"", **too_long).status == 413
    assert client.send("/api/rules/check", b"", Content_Length=str(2**21)).status == 413
    assert client.send("/api/rules/check", b"0\r\n\r\n", Transfer_Encoding="chunked").status == 411
    assert client.send("/../panel.py").status == 404

    (tmp_path / "seen.yaml").write_text("seen: [{bolt: 1}]")
    refusal = client.call("rules/add", {"name": "a", "memory": {"file": "seen.yaml"}}, 400)
    assert "cannot add a file" in refusal["detail"]
    assert client.call("rules")["rules"] == []


def test_an_address_that_is_not_loopback_needs_the_token(serve, tmp_path):
    client = serve(host="0.0.0.0", backbone="no_such_model")
    token = client.address.partition("?token=")[2]
    assert (tmp_path / "store.db.token").read_text() == f"{token}\n"
    assert stat.S_IMODE((tmp_path / "store.db.token").stat().st_mode) == 0o600
    for path in ("/", "/api/status", "/?token=", "/?token=%C3%A9", f"/?token={token[:-1]}"):
        assert client.send(path).status == 401
    with pytest.raises(InvalidStatus, match="403"), client.socket():
        pass
    assert client.send("/api/status", Authorization=f"Bearer {token}").status == 200
    cookie = client.send(f"/?token={token}").getheader("Set-Cookie").partition(";")[0]
    assert client.send("/", Cookie=cookie).status == 200
    assert client.send("/", Cookie=cookie, Host="shop.example").status == 403
    with client.socket(additional_headers={"Cookie": cookie}) as live:
        assert json.loads(live.recv())["lamp"] == "no_data"


def test_a_camera_that_refuses_is_explained_without_its_password(serve, capfd):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        client = serve(f"rtsp://admin:{PASSWORD}@127.0.0.1:{closed.getsockname()[1]}/{PASSWORD}")
        status = client.until("status", lambda s: "sends no picture" in s["health"][0]["message"])
    assert PASSWORD not in json.dumps(status) + "".join(capfd.readouterr())


def test_the_command_refuses_bad_input_before_it_serves(novelty, tmp_path):
    frames = save(tmp_path / "frames/0.png", table()).parent
    (tmp_path / "bad.yaml").write_text("rules: [{name: a, cuont: {max: 0}}]")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, words in [
            ([tmp_path / "nothing.mp4"], "does not exist"),
            ([frames, "--rules", tmp_path / "bad.yaml"], "bad.yaml:1: `cuont`"),
            ([frames, "--port", taken.getsockname()[1]], "a port that is free"),
            ([f"rtsp://a:{PASSWORD}@127.0.0.1/", "--fps", 5], "leave out"),
        ]:
            status, out, said = novelty(
                "serve", "--port", 0, "--store", tmp_path / "db", *arguments
            )
            assert (status, out, words in said, PASSWORD in said) == (1, "", True, False), said


def test_the_manual_lists_every_request(serve):
    paths = serve(backbone="no_such_model").call("openapi.json")["paths"]
    manual = (Path(__file__).parents[2] / "docs/reference/panel-node.md").read_text()
    offered = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
    assert set(re.findall(r"`((?:GET|POST) /\S+)`", manual)) == offered | {"GET /api/openapi.json"}
