// A picture with its objects and zones, on which a person taps an object, drags a box or draws.

import { button, el, fill, svg, whenChanged } from "./dom.js";

/** A pointer that moves less than this on the screen has tapped. */
const MIN_DRAG_PX = 12;
/** A tag goes above its object if this share of the picture's height is left there. */
const TAG_ROOM = 0.08;
const STATE_WORDS = { known: "", unknown: "unknown", pending: "examining", untrained: "unnamed" };

export class Stage {
  #canvas = el("canvas", { role: "img", ariaLabel: "The camera's picture" });
  #pen = /** @type {CanvasRenderingContext2D} */ (this.#canvas.getContext("2d"));
  #shapes = svg("svg", { preserveAspectRatio: "none", "aria-hidden": "true" });
  #sketch = svg("svg", { preserveAspectRatio: "none", "aria-hidden": "true", class: "sketch" });
  #tags = el("div", { className: "tags", ariaHidden: "true" });
  #selection = el("div", { className: "selection", hidden: true });
  /** @type {Picture | undefined} */
  #picture;
  /** The picture stands still from the first touch until the choice has been dealt with. */
  #frozen = false;
  #isSketching = false;
  #onChoice;

  element = el("div", "stage", this.#canvas, this.#shapes, this.#sketch, this.#tags, this.#selection);
  /** A button for each object, for those who use a keyboard or cannot hit a small one. */
  objects = el("div", { className: "row", role: "group", ariaLabel: "Objects" });

  /** @param {(choice: Choice) => unknown} onChoice The picture moves on once its promise ends. */
  constructor(onChoice) {
    this.#onChoice = onChoice;
    this.element.onpointerdown = (event) => this.#follow(event);
  }

  get picture() {
    return this.#picture;
  }

  /** @param {Picture} picture @param {Verdict[]} verdicts Those on any camera. */
  show(picture, verdicts) {
    if (this.#frozen) return picture.bitmap.close();
    this.#picture?.bitmap.close();
    this.#picture = picture;
    const { bitmap, drawing } = picture;
    this.#resize([bitmap.width, bitmap.height]);
    this.#pen.drawImage(bitmap, 0, 0);
    this.element.dataset.frames = `${Number(this.element.dataset.frames ?? 0) + 1}`;

    const own = verdicts.filter(({ camera }) => camera === drawing.camera);
    const culprits = own.flatMap(({ state, objects }) => (state === "violated" ? objects : []));
    const ruleZones = own.flatMap(({ rule, zones, lines, value }) => [
      ...zones.map((shape) => ({ name: rule, shape })),
      ...lines.map((shape) => ({ name: value === null ? rule : `${rule}: ${value}`, shape })),
    ]);
    const objects = drawing.objects.filter(
      ({ id, background }) => !background || culprits.includes(id),
    );
    const zones = mergeZones([...(drawing.regions === "zones" ? [] : drawing.zones), ...ruleZones]);
    this.#annotate({ objects, zones, culprits, size: [bitmap.width, bitmap.height] });
    const listed = objects.map((one) => ({ id: one.id, state: one.state, text: nameOf(one) }));
    // Unlike zones, found objects change their order with each search, which would move buttons.
    this.#list(drawing.regions === "zones" ? listed : listed.sort((a, b) => a.id - b.id));
  }

  /** Show the points drawn so far. Until they are null again, a tap chooses a point. @param {Point[] | null} points */
  sketch(points) {
    this.#isSketching = Boolean(points);
    const dots = (points ?? []).map((point) => svg("path", { d: `M${point}h0`, class: "point" }));
    fill(this.#sketch, points && outline(points, ""), ...dots);
  }

  #resize = whenChanged((/** @type {number[]} */ [width, height]) => {
    Object.assign(this.#canvas, { width, height });
    for (const layer of [this.#shapes, this.#sketch]) {
      layer.setAttribute("viewBox", `0 0 ${width} ${height}`);
    }
    this.element.style.setProperty("--ratio", `${width / height}`);
  });

  #annotate = whenChanged(
    /** @param {{objects: Found[], zones: Zone[], culprits: number[], size: number[]}} drawn */
    ({ objects, zones, culprits }) => {
      /** @param {Found} found */
      const classOf = (found) => (culprits.includes(found.id) ? "culprit" : found.state);
      fill(
        this.#shapes,
        ...zones.map(({ shape }) => outline(shape, "zone")),
        ...objects.map((found) =>
          found.outline
            ? svg("path", { d: found.outline, class: classOf(found) })
            : outline(found.box, classOf(found)),
        ),
        ...objects.flatMap(({ flaws = [] }) => flaws.map((box) => outline(box, "flaw"))),
      );
      fill(
        this.#tags,
        ...zones.map(({ name, shape }) => this.#tag(name, tagBox(shape), "zone")),
        ...objects.map((found) => {
          const text = `${nameOf(found)} ${found.size}`.trim();
          const tag = this.#tag(text, found.box, classOf(found));
          tag.classList.toggle("above", found.box[1] > TAG_ROOM * this.#canvas.height);
          tag.dataset.id = `${found.id}`;
          return tag;
        }),
      );
    },
  );

  #list = whenChanged((/** @type {{id: number, state: string, text: string}[]} */ listed) => {
    const focused = document.activeElement?.closest("button")?.value;
    const hadFocus = this.objects.contains(document.activeElement);
    const buttons = listed.map(({ id, state, text }) => {
      const choose = () =>
        this.#chooseObject(this.#picture?.drawing.objects.find((o) => o.id === id));
      return Object.assign(button(`${text} #${id}`, choose, `chip dot ${state}`), { value: id });
    });
    fill(this.objects, ...buttons);
    if (hadFocus) buttons.find(({ value }) => value === focused)?.focus();
  });

  /** @param {string} text @param {Box} box @param {string} className */
  #tag(text, box, className) {
    return this.#place(el("div", className, el("span", {}, text)), box);
  }

  /** @param {HTMLElement} element @param {Box} box */
  #place(element, box) {
    const { width, height } = this.#canvas;
    const [left, top, wide, high] = this.#clip(box);
    element.style.left = `${(100 * left) / width}%`;
    element.style.top = `${(100 * top) / height}%`;
    element.style.width = `${(100 * wide) / width}%`;
    element.style.height = `${(100 * high) / height}%`;
    return element;
  }

  /** @param {Box} box @returns {Box} */
  #clip([left, top, width, height]) {
    const [x, y] = [Math.max(left, 0), Math.max(top, 0)];
    const right = Math.min(left + width, this.#canvas.width);
    return [x, y, right - x, Math.min(top + height, this.#canvas.height) - y];
  }

  /** @param {PointerEvent} down */
  #follow(down) {
    const [picture, { element }] = [this.#picture, this];
    if (!picture || this.#frozen || down.button) return;
    this.#frozen = true;
    element.setPointerCapture(down.pointerId);
    const [x, y] = this.#inPicture(down);
    const tag = /** @type {Element} */ (down.target).parentElement?.dataset.id;
    /** @type {Box | undefined} */
    let box;
    element.onpointermove = (move) => {
      if (this.#isSketching) return;
      if (!box && Math.hypot(move.x - down.x, move.y - down.y) < MIN_DRAG_PX) return;
      const [toX, toY] = this.#inPicture(move);
      box = this.#clip([Math.min(x, toX), Math.min(y, toY), Math.abs(toX - x), Math.abs(toY - y)]);
      this.#place(this.#selection, box).hidden = false;
    };
    element.onpointerup = element.onpointercancel = ({ type }) => {
      element.onpointermove = element.onpointerup = element.onpointercancel = null;
      const found =
        picture.drawing.objects.find(({ id }) => `${id}` === tag) ?? this.#objectAt(x, y);
      if (type === "pointercancel") this.#thaw();
      else if (box) this.#choose({ picture, box });
      else if (found && !this.#isSketching) this.#chooseObject(found);
      else this.#choose({ picture, point: [x, y] });
    };
  }

  /** @param {PointerEvent} event @returns {[number, number]} */
  #inPicture({ clientX, clientY }) {
    const { left, top, width } = this.#canvas.getBoundingClientRect();
    const scale = this.#canvas.width / width;
    return [Math.floor((clientX - left) * scale), Math.floor((clientY - top) * scale)];
  }

  /** Return the smallest object under a point. @param {number} x @param {number} y */
  #objectAt(x, y) {
    const under = (this.#picture?.drawing.objects ?? []).filter(
      ({ outline, background, box: [left, top, width, height] }) =>
        !background &&
        (outline
          ? this.#pen.isPointInPath(new Path2D(outline), x, y)
          : x >= left && y >= top && x < left + width && y < top + height),
    );
    return under.sort((a, b) => a.box[2] * a.box[3] - b.box[2] * b.box[3])[0];
  }

  /** @param {Found | undefined} found */
  #chooseObject(found) {
    const picture = this.#picture;
    if (picture && found) this.#choose({ picture, box: this.#clip(found.box), found });
  }

  /** @param {Choice} choice */
  async #choose(choice) {
    this.#frozen = true;
    try {
      // A touch ends with a click, which would land on a dialog that opened at once.
      await new Promise((resolve) => setTimeout(resolve, 60));
      await this.#onChoice(choice);
    } finally {
      this.#thaw();
    }
  }

  #thaw() {
    this.#frozen = false;
    this.#selection.hidden = true;
  }
}

/** @param {Found} found */
const nameOf = ({ label, state, flaws }) =>
  (label ?? STATE_WORDS[state]) + (flaws?.length ? ", damaged" : "");

/** @param {Shape} shape @returns {shape is Box} */
const isBox = (shape) => typeof shape[0] === "number";

/** @param {Shape} shape @param {string} className */
function outline(shape, className) {
  if (!isBox(shape)) return svg("polygon", { points: shape.join(" "), class: className });
  const [x, y, width, height] = shape;
  return svg("rect", { x, y, width, height, class: className });
}

/** Join the zones that have the same shape, so that their names do not overlap. @param {Zone[]} zones */
function mergeZones(zones) {
  /** @type {Map<string, Zone>} */
  const byShape = new Map();
  for (const { name, shape } of zones) {
    const earlier = byShape.get(`${shape}`);
    byShape.set(`${shape}`, { name: earlier ? `${earlier.name}; ${name}` : name, shape });
  }
  return [...byShape.values()];
}

/** Return a box with its bottom left corner where a zone's name goes. @param {Shape} shape @returns {Box} */
function tagBox(shape) {
  if (isBox(shape)) return shape;
  // The name runs to the right, so it starts at the leftmost of the lowest corners.
  const [[x, y]] = [...shape].sort((a, b) => b[1] - a[1] || a[0] - b[0]);
  return [Math.max(x, 0), 0, 0, y];
}
