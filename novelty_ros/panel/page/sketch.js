// A line or a polygon that a person draws into the picture, one tap for each point.

import { button, el, fill } from "./dom.js";

const HINTS = {
  line: "Tap the line’s two ends.",
  polygon: "Tap each corner, in order around the zone.",
};
/** @typedef {keyof typeof HINTS | null} Tool */

/**
 * @param {(points: Point[] | null) => void} show Draws the points so far, or null if there is no sketch.
 * @param {(points: Point[]) => unknown} onLine
 * @param {(points: Point[]) => unknown} onPolygon
 */
export function createSketch(show, onLine, onPolygon) {
  const element = el("div", { className: "row", role: "group", ariaLabel: "Drawing" });
  /** @type {Tool} */
  let tool = null;
  /** @type {Point[]} */
  let points = [];

  /** @param {Tool} chosen @param {Point[]} [drawn] */
  function set(chosen, drawn = []) {
    [tool, points] = [chosen, drawn];
    show(tool && points);
    if (!tool) {
      const polygon = button("Draw a polygon", () => set("polygon"));
      const line = button("Draw a line", () => set("line"));
      return fill(element, polygon, line);
    }
    const done = button("Done", () => finish(onPolygon), "primary");
    const back = button("Undo the last point", () => set(tool, points.slice(0, -1)));
    [done.disabled, back.disabled] = [points.length < 3, !points.length];
    const cancel = button("Cancel", () => set(null));
    fill(element, tool === "polygon" && done, back, cancel, el("p", "muted", HINTS[tool]));
  }

  /** @param {(points: Point[]) => unknown} onDone */
  async function finish(onDone) {
    await onDone(points);
    set(null);
  }

  set(null);
  return {
    element,
    /** @param {Point} point */
    async add(point) {
      if (tool) set(tool, [...points, point]);
      if (tool === "line" && points.length === 2) await finish(onLine);
    },
  };
}
