"""Write the report of an evaluation: one HTML file with the tables and the worst pictures.

The file has no script and refers to no other file, so it can be sent to someone as it is.
"""

import html
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

from novelty_ros.errors import printable
from novelty_ros.evaluation.matching import Mistake
from novelty_ros.evaluation.metrics import NO_DATA, Metrics, PictureResult, VerdictPair
from novelty_ros.evaluation.tables import Table, summary_tables
from novelty_ros.io.decoding import decode_file
from novelty_ros.types.arrays import Pixels
from novelty_ros.types.box import Box
from novelty_ros.viz.images import shrink_to_fit, to_jpeg
from novelty_ros.viz.overlay import CaptionedBox, draw_captioned_boxes
from novelty_ros.viz.palette import BLUE, ORANGE, VERMILION, WHITE

# These limits bound the file's size, however large the data set is.
MAX_PICTURES = 40
MAX_PICTURE_SIDE = 800
"""The longest side of a picture, in pixels."""
MAX_TABLE_ROWS = 300
MAX_NOTES_PER_PICTURE = 12
MAX_TEXT_LENGTH = 400
"""The most characters of a cell, a note or a path."""

HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Evaluation</title>
<style>
body { font-family: sans-serif; margin: 2em; overflow-wrap: anywhere; }
table { border-collapse: collapse; margin-bottom: 1.5em; }
th, td { border-bottom: 1px solid #ccc; padding: 0.2em 0.8em; text-align: left; }
figure { display: inline-block; margin: 0 1em 1.5em 0; max-width: 36em; vertical-align: top; }
img { max-width: 100%; }
</style>"""
LEGEND = (
    "Blue boxes are right. White boxes are labelled, but were not recognised. Red boxes are wrong "
    "known objects, and orange boxes are wrong unknown objects."
)


def write_report(path: Path, title: str, metrics: Metrics, results: list[PictureResult]) -> None:
    """Write the report. Pictures with wrong verdicts come first, then those with most mistakes."""
    faulty = sorted(filter(lambda r: any(_severity(r)), results), key=_severity, reverse=True)
    shown = faulty[:MAX_PICTURES]
    parts = [
        HEAD,
        _element("h1", title),
        *map(_table, summary_tables(metrics)),
        _element("h2", f"Pictures with mistakes: {len(faulty)}"),
        _element("p", f"The worst {len(shown)} are shown. {LEGEND}") if shown else "",
        *map(_figure, shown),
    ]
    path.write_text("\n".join(parts) + "\n</html>\n", encoding="utf-8")


def _severity(result: PictureResult) -> tuple[int, int]:
    return len(_wrong_verdicts(result)), len(result.matching.mistakes)


def _wrong_verdicts(result: PictureResult) -> list[VerdictPair]:
    return [pair for pair in result.verdicts if pair.true.state not in (pair.seen.state, NO_DATA)]


def _element(tag: str, text: str) -> str:
    """Return an element that shows `text` as it is. All users' text must pass through here."""
    text = text if len(text) <= MAX_TEXT_LENGTH else f"{text[:MAX_TEXT_LENGTH]}..."
    return f"<{tag}>{html.escape(printable(text))}</{tag}>"


def _first(items: Sequence[str], limit: int, tag: str) -> str:
    """Return the first `limit` pieces of HTML, and an element that counts the others."""
    rest = _element(tag, f"and {len(items) - limit} more") if len(items) > limit else ""
    return "".join(items[:limit]) + rest


def _table(table: Table) -> str:
    header = "".join(_element("th", cell) for cell in table.header)
    rows = [f"<tr>{''.join(_element('td', cell) for cell in row)}</tr>" for row in table.rows]
    return f"<table><tr>{header}</tr>{_first(rows, MAX_TABLE_ROWS, 'caption')}</table>"


def _figure(result: PictureResult) -> str:
    notes = [f"blind: {result.scene.blind}"] if result.scene.blind else []
    notes += [
        f"{seen.rule}: {seen.state.value}, but should be {true.state.value} ({seen.why})"
        for true, seen in _wrong_verdicts(result)
    ]
    notes += map(_describe, result.matching.mistakes)
    items = _first([_element("li", note) for note in notes], MAX_NOTES_PER_PICTURE, "li")
    jpeg = b64encode(to_jpeg(_draw_mistakes(result))).decode()
    return (
        f'<figure><img alt="The picture with its mistakes" src="data:image/jpeg;base64,{jpeg}">'
        f"<figcaption>{_element('b', str(result.picture.path))}<ul>{items}</ul></figcaption>"
        "</figure>"
    )


def _describe(mistake: Mistake) -> str:
    labelled, seen = mistake
    true = labelled.label if labelled else "nothing labelled"
    return f"{true}: seen as #{seen.id} {seen.recognition}" if seen else f"{true}: missed"


def _draw_mistakes(result: PictureResult) -> Pixels:
    original = decode_file(result.picture.path)
    image = shrink_to_fit(original, MAX_PICTURE_SIDE)
    scale = max(image.shape[:2]) / max(original.shape[:2])
    boxes = [CaptionedBox(p.found.box, BLUE) for p in result.matching.predictions if p.correct]
    for labelled, seen in result.matching.mistakes:
        if labelled:
            boxes.append(CaptionedBox(labelled.box, WHITE, labelled.label))
        if seen:
            colour = VERMILION if seen.recognition.label else ORANGE
            boxes.append(CaptionedBox(seen.box, colour, f"#{seen.id} {seen.recognition}"))
    scaled = [item._replace(box=Box(*(value * scale for value in item.box))) for item in boxes]
    return draw_captioned_boxes(image, scaled)
