"""The page in Chromium, against `novelty serve` and against the nodes."""

import csv
import json
import os
import re
import shutil
import signal
from contextlib import closing
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

import numpy as np
import pytest
from kit_camera import PASSWORD, ZONES, KitCamera, number_of, part, pixels_of, tray
from playwright.sync_api import expect
from samples import SMALL_BACKBONE, save, scene
from waiting import TIMEOUT_S, until

from demo.browser import Served, chromium
from novelty_ros.panel.api import PAGE
from novelty_ros.panel.drawing import drawing_json
from novelty_ros.types.box import Box
from novelty_ros.types.inspection import Inspection
from novelty_ros.types.time import SECOND, read_stamp

MARKUP = "=<img src=x onerror=alert(1)>"
"""A label that is an element in HTML, and a formula in a spreadsheet."""
LEFT, RIGHT = (85, 115), (235, 115)


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        (pytest.fail if "CI" in os.environ else pytest.skip)("it needs Debian's chromium")
    expect.set_options(timeout=1000 * TIMEOUT_S)
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A tablet's page, which must raise no error and load nothing from elsewhere."""
    faults, hosts = [], set()
    with closing(browser.new_page(viewport={"width": 1024, "height": 768}, has_touch=True)) as page:
        page.set_default_timeout(1000 * TIMEOUT_S)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        yield page
    assert faults == []
    assert hosts - {None} == {"127.0.0.1"}


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def open_screen(page, name):
    page.locator("nav").get_by_role("link", name=name).click()


def on_screen(page, x, y):
    expect(page.locator(".stage")).to_be_visible()
    box = page.locator(".stage").bounding_box()
    return box["x"] + x * box["width"] / 320, box["y"] + y * box["width"] / 320


def tap(page, place):
    page.touchscreen.tap(*on_screen(page, *place))
    expect(page.get_by_role("dialog")).to_be_visible()


def drag(page, start, end):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end), steps=2)
    page.mouse.up()


def teach(page, label):
    page.get_by_label("Name", exact=True).fill(label)
    page.keyboard.press("Enter")
    expect(page.locator(".toast")).to_contain_text(f"Learned {label!r}")


def expect_objects(page, *names):
    chips = page.get_by_role("group", name="Objects").get_by_role("button")
    expect(chips).to_have_text([re.compile(rf"^{re.escape(name)} #\d+$") for name in names])


def expect_lamp(page, word):
    expect(page.locator(".lamp.small strong")).to_have_text(word)


def is_mostly_red(image):
    red, green, _ = image[image.shape[0] // 2, image.shape[1] // 2].astype(int)
    return red > green + 100


def from_an_empty_store_to_a_violation(page, address, camera):
    """Play a new user's first minutes, and return the violation with its frame."""

    def get(path):
        return page.request.get(f"{address}{path.lstrip('/')}")

    page.goto(address)
    expect_objects(page, "unnamed", "unnamed")
    expect(page.get_by_text("tap an object in the picture")).to_be_visible()
    expect_lamp(page, "No data")

    # The lesson is about the frame that was tapped, whatever the camera shows by now.
    tap(page, LEFT)
    camera.parts = "blue", "green"
    until(lambda: not is_mostly_red(pixels_of(get("api/frame").body())[60:170, 30:140]))
    teach(page, "disc")
    (example,) = get("api/labels/examples?label=disc").json()
    assert is_mostly_red(pixels_of(get(example["url"]).body()))
    camera.parts = "red", "green"
    expect_objects(page, "disc", "unknown")
    tap(page, RIGHT)
    teach(page, MARKUP)
    expect_objects(page, "disc", MARKUP)

    open_screen(page, "Rules")
    press(page, "This is a complete kit")
    expect_lamp(page, "Pass")

    # With no page open nothing is encoded, and a violation is recorded all the same.
    page.goto("about:blank")
    until(lambda: get("api/status").json()["health"][-1]["figures"]["browsers"] == 0)
    before = get("api/status").json()["health"][-1]["figures"]["pictures encoded"]
    camera.parts = "red", "blue"
    until(lambda: get("api/history").json()["violations"])
    camera.parts = "red", "green"
    violation = until(lambda: [v for v in get("api/history").json()["violations"] if v["end"]])[-1]
    assert get("api/status").json()["health"][-1]["figures"]["pictures encoded"] <= before + 1
    frame = pixels_of(get(f"api/history/{violation['id']}/frame.jpg").body())
    assert np.abs(frame[60:170, 180:290].astype(int) - part("blue")).mean() < 6

    page.goto(f"{address}#history")
    expect(page.locator(".entry").last).to_contain_text(f"missing: 1 {MARKUP}")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    *_, row = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert (row["rule"], row["reason"]) == ("the kit is complete", violation["reason"])

    page.locator(".entry").last.click()
    expect_objects(page, "disc", "unknown")
    tap(page, RIGHT)
    teach(page, "triangle")
    camera.parts = "red", "blue"
    open_screen(page, "Live")
    expect_objects(page, "disc", "triangle")
    expect_lamp(page, "Fail")
    return violation, frame


def test_the_page_with_no_ros(page, tmp_path):
    (tmp_path / "zones.yaml").write_text(ZONES)
    camera = KitCamera()
    with camera.on_the_network() as source:
        options = source, "--regions", "zones", "--zones", tmp_path / "zones.yaml"
        options += "--backbone", SMALL_BACKBONE
        with closing(Served(tmp_path, *options)) as served:
            from_an_empty_store_to_a_violation(page, served.address, camera)
            correcting_by_keyboard(page)
            the_unknowns(page)
            the_labels(page, tmp_path)
            the_rules(page, tmp_path / "store.db.rules.yaml")
            every_screen_fits_a_phone(page)

            # A server that hangs keeps its socket open, and must not leave the lamp lit.
            expect_lamp(page, "Fail")
            served.process.send_signal(signal.SIGSTOP)
            try:
                expect(page.locator(".lamp.small")).to_contain_text("Connection lost")
                expect_lamp(page, "No data")
            finally:
                served.process.send_signal(signal.SIGCONT)
            expect_lamp(page, "Fail")

            camera.stopping.set()
            expect(page.get_by_role("article", name="perception")).to_contain_text("no picture")
            expect_lamp(page, "No data")
            assert PASSWORD not in page.content() + served.log()
    assert served.process.returncode == 0
    assert "violated: the kit is complete (camera): missing" in served.log()
    assert "Traceback" not in served.log()
    assert not any(PASSWORD.encode() in file.read_bytes() for file in tmp_path.glob("store*"))


def show_drawing(page, drawing, verdicts=()):
    """Show a drawing on a picture of 32 by 24 pixels, with no server."""
    page.route("**/*", lambda route: route.fulfill(path=PAGE / Path(route.request.url).name))
    page.goto("http://127.0.0.1/stage.js")
    page.evaluate(
        """async ([drawing, verdicts]) => {
            const stage = new (await import("/stage.js")).Stage(() => {});
            document.body.append(stage.element, stage.objects);
            const bitmap = await createImageBitmap(new ImageData(32, 24));
            stage.show({ drawing, bitmap }, verdicts);
        }""",
        json.loads(json.dumps([drawing, verdicts])),
    )


def test_rules_with_the_same_zone_share_a_tag_at_its_bottom_left(page):
    drawing = drawing_json(scene())
    lawn = [[8, 10], [30, 24], [8, 24]]
    verdict = {"camera": drawing["camera"], "state": "ok", "zones": [lawn], "lines": []}
    show_drawing(page, drawing, [verdict | {"rule": rule} for rule in ("nobody", "nothing new")])
    tags = page.locator(".tags .zone")
    expect(tags).to_have_text(["nobody; nothing new"])
    assert tags.evaluate("tag => tag.style.left") == "25%"


def test_the_background_button_is_above_the_list_of_objects(page):
    show_drawing(page, drawing_json(scene()))
    page.evaluate(
        'async () => document.body.replaceChildren((await import("/live.js")).createLive().element)'
    )
    expect(page.locator("button + [aria-label=Objects]")).to_have_count(1)


def test_the_objects_are_listed_by_id_whatever_their_order_in_the_scene(page):
    drawing = drawing_json(scene("mug", "cup", "bolt"))
    show_drawing(page, drawing | {"objects": drawing["objects"][::-1]})
    expect_objects(page, "mug", "cup", "bolt")


def test_a_damaged_object_is_drawn_with_its_flaw(page):
    cracked = Inspection(0.95, (Box(12, 14, 5, 6),))
    show_drawing(page, drawing_json(scene({"name": "mug", "inspection": cracked})))
    expect_objects(page, "mug, damaged")
    flaw = page.locator(".flaw")
    assert [float(flaw.get_attribute(key)) for key in ("x", "y", "width", "height")] == [
        12,
        14,
        5,
        6,
    ]


def correcting_by_keyboard(page):
    page.get_by_role("button", name="triangle #").focus()
    page.keyboard.press("Enter")
    page.get_by_role("button", name="It is background").press("Enter")
    expect_objects(page, "disc")
    press(page.locator(".toast"), "Undo")
    expect_objects(page, "disc", "triangle")

    drag(page, (30, 60), (140, 170))
    page.get_by_label("Name", exact=True).fill("unknown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("cannot be a label")
    page.keyboard.press("Escape")


def the_unknowns(page):
    """The triangle waits again once its label is forgotten."""
    open_screen(page, "Labels")
    press(page.get_by_role("article", name="triangle"), "Forget")
    open_screen(page, "Unknowns")
    groups = page.get_by_role("article")
    expect(groups).to_have_count(1)
    press(groups, "Dismiss")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    press(page.locator(".toast"), "Undo")
    press(groups, "Name it")
    teach(page, "wedge")
    expect(groups).to_have_count(0)


def the_labels(page, folder):
    open_screen(page, "Labels")
    disc = page.get_by_role("article", name="disc")
    expect(disc).to_contain_text("Needs another view")
    press(disc, "Add photos")
    (folder / "notes.png").write_text("not a picture")
    photos = [save(folder / "disc.png", part("red")[::-1]), folder / "notes.png"]
    page.get_by_label("Photos", exact=True).set_input_files(photos)
    press(page, "Teach")
    expect(page.get_by_role("dialog")).to_contain_text("notes.png: the picture cannot be used")
    page.keyboard.press("Escape")
    expect(disc.get_by_role("img")).to_have_count(2)
    disc.get_by_role("button", name="Remove this picture").first.click()
    expect(disc.get_by_role("img")).to_have_count(1)

    press(page.get_by_role("article", name="wedge"), "Rename")
    page.get_by_label("New name").fill("a/b & c")
    page.keyboard.press("Enter")
    expect(page.get_by_role("article", name="a/b & c").get_by_role("img").first).to_be_visible()


def the_rules(page, file):
    open_screen(page, "Rules")
    editor = page.get_by_label("The rule file")
    expect(editor).to_have_value(saved := file.read_text())
    editor.fill(saved.replace("contains", "contians"))
    expect(page.get_by_text("Line 4: `contians` does not belong here")).to_be_visible()
    expect(page.locator(".numbers .wrong")).to_have_text("4")
    press(page, "Save")
    editor.fill(saved := f"{saved}    # Checked by Ana.\n")
    press(page, "Save")
    expect(page.locator(".toast")).to_contain_text("Saved")

    drag(page, (20.5, 50.5), (150.5, 180.5))
    page.get_by_label("What must be there").select_option("strange")
    press(page, "Save the rule")
    expect(page.locator(".tags .zone")).to_have_text("nothing unknown")
    assert "zone: [20, 50, 130, 130]" in file.read_text()
    assert set(saved.splitlines()) <= set(file.read_text().splitlines())

    draw(page, "Draw a polygon", (10, 10), (200, 10), (10, 230))
    press(page, "Done")
    page.get_by_label("What must be there").select_option("strange")
    press(page, "Save the rule")
    expect(page.locator(".stage polygon.zone")).to_have_attribute("points", "10,10 200,10 10,230")
    draw(page, "Draw a line", (85, 60), (85, 170))
    page.get_by_label("Going").select_option("left")
    press(page, "Save the rule")
    expect(page.locator(".stage polygon.zone")).to_have_count(2)
    assert "crossing: {line: [[85, 60], [85, 170]], " in file.read_text()
    press(page, "Reset")
    expect(page.locator(".toast")).to_contain_text("Reset the count of crossings of")


def draw(page, tool, *points):
    press(page, tool)
    page.locator(".stage").scroll_into_view_if_needed()
    for number, (x, y) in enumerate(points, start=1):
        page.mouse.click(*on_screen(page, x + 0.5, y + 0.5))
        expect(page.locator(".sketch .point")).to_have_count(number)


def every_screen_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    for screen in ("Live", "Unknowns", "Labels", "Rules", "History", "Health"):
        open_screen(page, screen)
        expect(page.get_by_role("heading", level=1)).to_have_text(screen)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, screen


def test_the_page_with_the_nodes(page, rig, tmp_path):
    from sensor_msgs.msg import Image

    from novelty_ros.ros.support.messages import image_message

    (tmp_path / "zones.yaml").write_text(ZONES)
    zones = {"regions": "zones", "zones": str(tmp_path / "zones.yaml"), "cameras": "front,side"}
    rig.start("perception", backbone=SMALL_BACKBONE, **zones)
    rig.start("learner")
    rig.start("monitor")
    address = rig.start_panel()
    rig.camera = rig.node.create_publisher(Image, "front/image", 5)
    camera, stamps = KitCamera(), []

    def film():
        stamps.extend(read_stamp(rig.show(image).stamp) / SECOND for image in camera.frames())

    (filming := Thread(target=film)).start()
    try:
        violation, frame = from_an_empty_store_to_a_violation(page, address, camera)
        assert stamps[number_of(frame)] == violation["stamp"]
        assert "violated: the kit is complete (front): missing" in rig.log("monitor")

        side = rig.node.create_publisher(Image, "side/image", 5)
        other, button = tray("green", "red"), page.get_by_role("button", name="side")
        until(lambda: side.publish(image_message(other, rig.header())) or button.is_visible())
        press(page, "side")
        expect_objects(page, MARKUP, "disc")

        # The page finds a panel that has started again, and its history is still there.
        assert rig.stop("panel") == 0
        expect_lamp(page, "No data")
        rig.start("panel", panel_port=urlsplit(address).port)
        expect_lamp(page, "Fail")
        open_screen(page, "History")
        expect(page.locator(".entry").last).to_contain_text(violation["reason"])

        assert rig.stop("monitor") == 0
        expect_lamp(page, "No data")
        open_screen(page, "Health")
        expect(page.get_by_role("article", name="monitor")).to_contain_text("stopped reporting")
    finally:
        camera.stopping.set()
        filming.join()
