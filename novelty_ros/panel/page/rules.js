// Rules: make them from the picture, see their verdicts, and edit their file.

import { post } from "./api.js";
import { button, el, empty, field, fill, heading, iconButton, whenChanged } from "./dom.js";
import { createEditor } from "./editor.js";
import { Dialog, act } from "./feedback.js";
import { verdictLine, verdictTexts } from "./lamp.js";
import { createSketch } from "./sketch.js";
import { state } from "./state.js";
import { createViewer } from "./viewer.js";

/** @returns {PanelScreen} */
export function createRules() {
  /** @type {(choice: Choice) => unknown} */
  const onChoice = ({ box, point }) => (box ? askForRule(box) : point && sketch.add(point));
  const viewer = createViewer(onChoice, "Drag a box to draw a zone.");
  const sketch = createSketch(
    (points) => viewer.stage.sketch(points),
    askForCrossing,
    (corners) => askForRule(undefined, corners),
  );
  const editor = createEditor();
  const list = el("section", { className: "card list", ariaLabel: "Rules" });
  const none = empty(
    "rules",
    "No rules yet",
    "Lay out a good kit, name its parts, and press “This is a complete kit”.",
  );
  /** @type {Map<string, (verdicts: VerdictText[]) => void>} */
  const lines = new Map();

  const showRules = whenChanged((/** @type {RuleFile["rules"]} */ rules) => {
    lines.clear();
    const rows = rules.map(({ name, line, counts }) => {
      const verdicts = el("div", "stack");
      lines.set(
        name,
        whenChanged((listed) => fill(verdicts, ...listed.map(verdictLine))),
      );
      const remove = () => act(post("/api/rules/remove", { name }));
      const edit = button("Edit", () => editor.goTo(line));
      const reset = counts && button("Reset", () => act(post("/api/rules/reset", { name })));
      const removal = iconButton("remove", `Remove ${name}`, remove);
      return el("div", "line", verdicts, reset, edit, removal);
    });
    fill(list, ...rows, !rows.length && !state.ruleFile?.mistake && none);
  });

  const kit = () => act(post("/api/rules/kit", { camera: state.camera }));
  return {
    element: el(
      "div",
      {},
      heading(
        "Rules",
        "What must hold in every scene.",
        button("New rule", () => askForRule(), "", "add"),
        button("This is a complete kit", kit, "primary", "ok"),
      ),
      el(
        "div",
        "columns even",
        el("div", "stack", viewer.element, sketch.element),
        el("div", "stack", list, editor.element),
      ),
    ),
    show: viewer.show,
    update() {
      viewer.update();
      editor.update();
      showRules(state.ruleFile?.rules ?? []);
      const verdicts = verdictTexts();
      for (const [rule, show] of lines) {
        const own = verdicts.filter((verdict) => verdict.rule === rule);
        show(own.length ? own : [{ rule, camera: "", state: "no_data", why: "" }]);
      }
    },
  };
}

/** @param {number} [value] */
const number = (value) => el("input", { type: "number", min: "0", value: `${value ?? ""}` });
/** @param {HTMLInputElement} input */
const numberIn = ({ value }) => (value ? Number(value) : undefined);
/** @param {string[][]} options Each is a text and a value. */
const select = (options) =>
  el("select", {}, ...options.map(([text, value]) => new Option(text, value ?? text)));

function selectLabel() {
  const labels = state.labels.filter(({ label }) => label !== "background" && !label.includes("="));
  return select([...labels.map(({ label }) => [label]), ["any object", ""]]);
}

/** Add a rule, for the camera that is shown if there are several. @param {object} rule */
function addRule(rule) {
  const camera = (state.status?.cameras.length ?? 0) > 1 ? state.camera : undefined;
  return post("/api/rules/add", { ...rule, camera });
}

/** Ask how many objects may cross a line. @param {Point[]} line */
function askForCrossing(line) {
  const [[x1, y1], [x2, y2]] = line;
  const ways = Math.abs(x2 - x1) > Math.abs(y2 - y1) ? ["up", "down"] : ["left", "right"];
  const direction = select([["either way", ""], ...ways.map((way) => [way])]);
  const [label, least, most, seconds] = [selectLabel(), number(), number(10), number()];
  const send = () =>
    addRule({
      name: `crossings of ${label.value || "objects"}`,
      crossing: {
        line,
        label: label.value || undefined,
        direction: direction.value || undefined,
        window: numberIn(seconds),
        min: numberIn(least),
        max: numberIn(most),
      },
    });
  const dialog = new Dialog(
    "A rule for this line",
    () => dialog.send(send),
    el("div", "row spread", field("Count", label), field("Going", direction)),
    el(
      "div",
      "row spread",
      field("At least", least),
      field("At most", most),
      field("Within seconds", seconds),
    ),
    el("p", "muted", "Leave the seconds empty to count until the rule is reset."),
    el("div", "row footer", el("button", "primary", "Save the rule")),
  );
  return dialog.closed;
}

/** Ask what must hold, in a box, a polygon or the whole picture. @param {Box} [box] @param {Point[]} [corners] */
function askForRule(box, corners) {
  const rules = state.ruleFile?.rules ?? [];
  const kind = select([
    ["Exactly the known objects that are there now", "kit"],
    ["Nothing unknown", "strange"],
    ["A number of objects", "count"],
    ...(rules.length ? [["One of the existing rules", "existing"]] : []),
  ]);
  const label = selectLabel();
  const existing = select(rules.map(({ name }) => [name]));
  const [least, most] = [number(1), number(1)];
  const sides = [0, 1, 2, 3].map((index) => number(box && Math.round(box[index])));
  const counting = el(
    "div",
    "row spread",
    field("Of", label),
    field("At least", least),
    field("At most", most),
  );
  const choosing = field("Rule", existing);
  kind.onchange = () => {
    counting.hidden = kind.value !== "count";
    choosing.hidden = kind.value !== "existing";
  };
  kind.dispatchEvent(new Event("change"));

  async function send() {
    const typed = sides.some(({ value }) => value) ? sides.map(numberIn) : undefined;
    const zone = corners ?? typed?.map((side) => side ?? 0);
    if (kind.value === "kit") return post("/api/rules/kit", { camera: state.camera, zone });
    if (kind.value === "existing") {
      if (!zone) throw new Error("give the zone that the rule is to have");
      return post("/api/rules/zone", { name: existing.value, zone });
    }
    const [min, max] = [least, most].map(numberIn);
    const rule =
      kind.value === "strange"
        ? { name: "nothing unknown", count: { state: "unknown", max: 0 } }
        : {
            name: `number of ${label.value || "objects"}`,
            count: { label: label.value || undefined, min, max },
          };
    return addRule({ ...rule, zone });
  }

  const dialog = new Dialog(
    box || corners ? "A rule for this zone" : "A new rule",
    () => dialog.send(send),
    field("What must be there", kind),
    counting,
    choosing,
    !corners &&
      el(
        "div",
        "row spread",
        ...["Left", "Top", "Width", "Height"].map((text, i) => field(text, sides[i])),
      ),
    !corners && el("p", "muted", "The zone, in pixels. Leave it empty for the whole picture."),
    el("div", "row footer", el("button", "primary", "Save the rule")),
  );
  return dialog.closed;
}
