// The shapes of the API's replies, for the type check. Browsers never load this file.

/** Left, top, width and height, in the picture's pixels. */
type Box = [number, number, number, number];
type Point = [number, number];
/** A box, the corners of a polygon, or the two ends of a line. */
type Shape = Box | Point[];
type RuleState = "ok" | "violated" | "no_data";

interface Found {
  id: number;
  box: Box;
  state: "known" | "unknown" | "pending" | "untrained";
  label: string | null;
  /** Its length and width with their unit, or empty if they were not measured. */
  size: string;
  /** The mask, as an SVG path. */
  outline: string | null;
  /** From 0 to 1, or null with the reason. A drawing of an older violation has none of these. */
  damage?: number | null;
  why_uninspected?: string | null;
  flaws?: Box[];
  background: boolean;
}

interface Zone {
  name: string;
  shape: Shape;
}

interface Drawing {
  camera: string;
  regions: "objects" | "zones" | "frame" | "detections";
  blind: string | null;
  zones: Zone[];
  objects: Found[];
  /** In the history, the verdict with which the violation started. */
  verdict?: Verdict;
}

/** A frame with what was found in it. */
interface Picture {
  drawing: Drawing;
  jpeg: Blob;
  bitmap: ImageBitmap;
}

/** What a person has chosen in a picture. `found` is set if it is one of the drawn objects. */
interface Choice {
  picture: Picture;
  box?: Box;
  point?: Point;
  found?: Found;
}

interface VerdictText {
  rule: string;
  camera: string;
  state: RuleState;
  why: string;
}

interface Verdict extends VerdictText {
  objects: number[];
  zones: Shape[];
  lines: Point[][];
  value: number | null;
}

interface PartHealth {
  part: string;
  level: "ok" | "warn" | "error";
  message: string;
  figures: Record<string, string | number>;
}

interface Status {
  lamp: RuleState;
  verdicts: Verdict[];
  cameras: string[];
  /** The cameras that have stopped sending scenes. */
  silent: string[];
  playback: { paused: boolean; waiting: boolean; frame: number; length: number | null } | null;
  health: PartHealth[];
  downloads: Record<string, number>;
  unknowns: number[];
  /** These three change whenever the lessons, the rule file or the history do. */
  lessons: string;
  rules: number;
  history: number;
  drawing?: Drawing;
}

interface Change {
  message: string;
  undo: { path: string; body: object } | null;
  picture: string | null;
}

interface Label {
  label: string;
  examples: number;
}

interface Example {
  lesson: number;
  picture: number;
  url: string;
}

interface Review {
  advice: { label: string; needs_views: boolean; confused_with: string[] }[];
  suspects: (Example & { label: string; suggested: string })[];
}

interface Lesson {
  id: number;
  time: number;
  act: "teach" | "reject" | "adapt" | "forget" | "rename";
  label: string;
  new_label: string | null;
}

interface Group {
  group: number;
  seen: number;
  pictures: string[];
}

interface Mistake {
  detail: string;
  line: number | null;
}

interface RuleFile {
  file: string;
  text: string;
  version: string;
  rules: { name: string; line: number; counts: boolean }[];
  mistake: Mistake | null;
}

interface Violation {
  id: number;
  start: number;
  end: number | null;
  outcome: string | null;
  rule: string;
  camera: string;
  reason: string;
  has_picture: boolean;
}

/** One of the six screens. */
interface PanelScreen {
  element: HTMLElement;
  /** Called when it is opened. */
  open?(): void;
  /** Called while it is open, whenever the shared state changes. */
  update(): void;
  /** A screen that has this gets the camera's pictures while it is open. */
  show?(picture: Picture): void;
}
