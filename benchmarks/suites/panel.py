"""The panel on a 30 Hz camera: the pictures that a page shows, and what browsers cost."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path
from threading import Event, Thread

import cv2
import numpy as np
from playwright.sync_api import Browser

from benchmarks.datasets import eth80
from benchmarks.datasets.bench_top import FPS, BenchTop, teach_alone
from benchmarks.panel_clients import Counter, call, remote_browser, stalled_browser
from benchmarks.suite import Run, Suite
from benchmarks.tables import Column, Measurements, Row, Table
from demo.browser import Served, chromium
from demo.rig import DEFAULT_TIMEOUT_S, Rig
from novelty_ros.config.settings import PerceptionSettings
from novelty_ros.errors import NoveltyError
from novelty_ros.models.engine import InferenceEngine
from novelty_ros.store.lessons import Store

RULES = "rules: [{name: nothing strange, count: {state: unknown, max: 0}}]"
VIDEO_SECONDS_PER_MEASURED_SECOND = 10
"""The video must not reach its end, where the player waits for a new search."""

RATES = Table(
    "rates",
    Column("", "{station}"),
    Column("open", "{clients}"),
    Column("scenes a second", "{scenes_per_s:.1f}"),
    Column("against no browser", "{change:+.1%}"),
    Column("pictures a second, slowest browser", "{pictures_per_s:.1f}"),
)


def measure(run: Run) -> Measurements:
    """Teach four objects, and watch them through `novelty serve` and through the nodes."""
    random, folder, seconds = np.random.default_rng(0), run.new_folder(), run.size(15, 2)
    pictures = [eth80.side_view(kind[0]) for kind in eth80.load(run.data).values()][:4]
    top = BenchTop(random, (640, 480), (2, 2))
    for place, picture in enumerate(pictures):
        top.put(place, picture)
    with closing(Store(folder / "store.db")) as store:
        engine = InferenceEngine.load(PerceptionSettings(backbone=run.backbone))
        teach_alone(engine, store, pictures, random)
    (folder / "rules.yaml").write_text(RULES)
    rows: list[Row] = []
    with chromium() as browser:
        for name, station in {"`novelty serve`": _served, "the nodes": _nodes}.items():
            with station(folder, top, run.backbone, seconds) as address:
                rows += [(name, *row) for row in _cases(browser, address, seconds)]
    return {RATES: rows}


def _cases(browser: Browser, address: str, seconds: int) -> Iterator[Row]:
    deadline = time.monotonic() + 2 * DEFAULT_TIMEOUT_S
    while (status := call(address, "status"))["lamp"] == "no_data":
        if time.monotonic() > deadline:
            raise NoveltyError(f"no scene was judged: {status['health']}")
        time.sleep(0.5)
    (camera,) = status["cameras"]
    cases: dict[str, list[AbstractContextManager[Counter | None]]] = {
        "no browser": [],
        "one page": [_page(browser, address)],
        "five pages": [_page(browser, address) for _ in range(5)],
        "five remote browsers": [remote_browser(address, camera) for _ in range(5)],
        "five stalled browsers": [stalled_browser(address, camera) for _ in range(5)],
    }
    alone = 0.0
    for name, clients in cases.items():
        with ExitStack() as stack:
            counters = list(filter(None, map(stack.enter_context, clients)))
            time.sleep(2)  # The figures are up to a second old, and cover the second before.
            before, start = [count() for count in counters], time.monotonic()
            scenes = float(np.mean([_scene_rate(address) for _ in range(seconds)]))
            shown = np.subtract([count() for count in counters], before)
            pictures = shown.min() / (time.monotonic() - start) if counters else None
        alone = alone or scenes
        yield name, scenes, scenes / alone - 1 if clients else None, pictures


def _scene_rate(address: str) -> float:
    time.sleep(1)
    return float(call(address, "status")["health"][0]["figures"].get("scenes a second", 0))


@contextmanager
def _served(folder: Path, top: BenchTop, backbone: str, seconds: int) -> Iterator[str]:
    video = cv2.VideoWriter(
        str(folder / "top.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), FPS, (640, 480)
    )
    for _ in range(FPS * seconds * VIDEO_SECONDS_PER_MEASURED_SECOND):
        video.write(cv2.cvtColor(top.frame(), cv2.COLOR_RGB2BGR))
    video.release()
    options = "--rules", folder / "rules.yaml", "--backbone", backbone
    with closing(Served(folder, folder / "top.mp4", *options)) as served:
        yield served.address


@contextmanager
def _nodes(folder: Path, top: BenchTop, backbone: str, seconds: int) -> Iterator[str]:
    with closing(Rig(folder)) as rig:
        rig.start("perception", backbone=backbone)
        rig.start("learner", store=str(folder / "store.db"))
        rig.start("monitor", rules=str(folder / "rules.yaml"))
        address = rig.start_panel()
        rig.plug_in_camera()
        stopping = Event()

        def film() -> None:
            while not stopping.wait(-time.monotonic() % (1 / FPS)):
                rig.show(top.frame())

        (filming := Thread(target=film)).start()
        try:
            yield address
        finally:
            stopping.set()
            filming.join()


@contextmanager
def _page(browser: Browser, address: str) -> Iterator[Counter]:
    with closing(browser.new_page(viewport={"width": 1024, "height": 768})) as page:
        page.goto(address, timeout=1000 * DEFAULT_TIMEOUT_S)
        (stage := page.locator(".stage")).wait_for(timeout=1000 * DEFAULT_TIMEOUT_S)
        yield lambda: int(stage.get_attribute("data-frames") or 0)


SUITE = Suite(measure, (RATES,), datasets=eth80.FOLDERS)
