// Live: the camera, the lamp, the verdicts, and teaching by a tap.

import { post } from "./api.js";
import { button, el, fill, whenChanged } from "./dom.js";
import { Dialog } from "./feedback.js";
import { nextStep } from "./health.js";
import { createLamp, verdictLine, verdictTexts } from "./lamp.js";
import { nameChoice } from "./naming.js";
import { state } from "./state.js";
import { createViewer } from "./viewer.js";

const ORDER = ["violated", "no_data", "ok"];

/** @returns {PanelScreen} */
export function createLive() {
  const viewer = createViewer(nameChoice, "Tap an object, or drag a box, to name it.");
  const lamp = createLamp("large");
  const advice = nextStep();
  const verdicts = el("section", { className: "card list", ariaLabel: "Verdicts" });
  const background = button("The rest is background…", learnBackground);
  const nothing = el("p", "muted", "No object is in view.");
  // The button comes first, so that it stays in place while objects come and go.
  const inView = el("section", "card stack", el("h2", {}, "In view"), background);
  inView.append(viewer.stage.objects, nothing);
  const showVerdicts = whenChanged((/** @type {VerdictText[]} */ listed) => {
    listed.sort((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state));
    fill(verdicts, ...listed.map(verdictLine));
  });

  return {
    element: el(
      "div",
      "live",
      el("h1", "unseen", "Live"),
      lamp.element,
      viewer.element,
      el("div", "stack", advice.element, verdicts, inView),
    ),
    show: viewer.show,
    update() {
      for (const part of [viewer, lamp, advice]) part.update();
      showVerdicts(verdictTexts());
      inView.hidden = !viewer.stage.picture;
      nothing.hidden = viewer.stage.objects.hasChildNodes();
      background.hidden = viewer.stage.picture?.drawing.regions !== "objects";
    },
  };
}

function learnBackground() {
  const dialog = new Dialog(
    "Learn the scene as background",
    () => dialog.send(() => post("/api/teach/background", { camera: state.camera })),
    el("p", {}, "Whatever is in view and has no name will be left out from now on."),
    el(
      "p",
      "muted",
      "Take away anything that should still count as unknown. This stores whole pictures.",
    ),
    el("div", "row footer", el("button", "primary", "Learn the background")),
  );
}
