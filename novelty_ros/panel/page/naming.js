// The dialogs that ask for a label: for something in a picture, and for anything else.

import { post, url } from "./api.js";
import { button, el, field, fill } from "./dom.js";
import { Dialog } from "./feedback.js";
import { state } from "./state.js";

const BACKGROUND = "background";
const MAX_SUGGESTIONS = 8;
const PREVIEW_PX = 320;

/**
 * Ask for a label, and offer those that are taught.
 * @param {string} title
 * @param {Node} preview
 * @param {(label: string, force: boolean) => Promise<Change>} teach
 * @param {{label: string, reject(): Promise<Change>}} [mistaken] A label that may be denied.
 * @param {string} [note] A sentence to show under the preview.
 */
export function askForLabel(title, preview, teach, mistaken, note) {
  const input = el("input", { required: true, maxLength: 100, autocomplete: "off" });
  Object.assign(input, { placeholder: "such as bolt", autocapitalize: "none" });
  const suggestions = el("div", "row");
  const send = (/** @type {string} */ label) => dialog.send((force) => teach(label, force));
  /** @type {Dialog} */
  const dialog = new Dialog(
    title,
    () => send(input.value),
    el("div", "preview", preview),
    note && el("p", "muted", note),
    el("div", "row end", field("Name", input), el("button", "primary", "Teach")),
    suggestions,
    el(
      "div",
      "row footer",
      mistaken && button(`Not ${mistaken.label}`, () => dialog.send(mistaken.reject)),
      button("It is background", () => send(BACKGROUND)),
    ),
  );
  input.oninput = () => {
    const typed = input.value.trim().toLowerCase();
    const fitting = state.labels
      .map(({ label }) => label)
      .filter((label) => label !== BACKGROUND && label.toLowerCase().includes(typed));
    const chips = fitting.slice(0, MAX_SUGGESTIONS);
    fill(suggestions, ...chips.map((label) => button(label, () => send(label), "chip", "add")));
  };
  input.dispatchEvent(new Event("input"));
  return dialog.closed;
}

/** Teach what was chosen. The picture itself is sent, so the lesson is about that very frame.
 * @param {Choice} choice */
export function nameChoice(choice) {
  const { picture, box, point, found } = choice;
  /** @param {string} label @param {object} options */
  const teach = (label, options) => {
    const query = { label, box, point, camera: state.camera, ...options };
    return post(url("/api/teach/picture", query), picture.jpeg);
  };
  const label = found?.label;
  return askForLabel(
    "What is this?",
    closeUp(choice),
    (label, force) => teach(label, { force }),
    label ? { label, reject: () => teach(label, { negative: true }) } : undefined,
    label && found.outline ? damageNote(found) : undefined,
  );
}

/** Say how damaged a known object is, or why that is not known. @param {Found} found */
function damageNote({ damage, why_uninspected, flaws }) {
  if (typeof damage !== "number") return `Damage is not known, since ${why_uninspected}.`;
  return `${flaws?.length ? "Damaged" : "Not damaged"}: the score is ${damage.toFixed(2)}.`;
}

/** Draw the chosen part of a picture with some of its surroundings. @param {Choice} choice */
function closeUp({ picture: { bitmap }, box, point = [0, 0] }) {
  const [left, top, width, height] = box ?? [...point, 0, 0];
  const side = box ? 1.25 * Math.max(width, height) : bitmap.width / 3;
  const canvas = el("canvas", { width: PREVIEW_PX, height: PREVIEW_PX });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(PREVIEW_PX / side, PREVIEW_PX / side);
  pen.translate((side - width) / 2 - left, (side - height) / 2 - top);
  pen.drawImage(bitmap, 0, 0);
  pen.lineWidth = side / 90;
  pen.strokeStyle = "#ffc24b";
  if (box) pen.rect(...box);
  else pen.arc(left, top, side / 25, 0, 2 * Math.PI);
  pen.stroke();
  return canvas;
}
