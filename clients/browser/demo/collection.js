// The gestures that have been taught in this browser. They are kept in localStorage, which every tab shares.

import { readable } from "./cards.js";

const KEY = "gesturewire.taught";
const MAX_GESTURES = 32;
const MAX_NAME_LENGTH = 48;
const MAX_FILE_BYTES = 2 ** 20;
const FIELDS = ["format_version", "label", "kind", "max_distance", "templates"];

const sameName = (one, other) => readable(one).toLowerCase() === readable(other).toLowerCase();
const isList = (list, least, most, isItem) =>
  Array.isArray(list) && list.length >= least && list.length <= most && list.every(isItem);
const isName = (name) =>
  typeof name === "string" &&
  /^[^\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069]+$/u.test(name) &&
  name.length <= MAX_NAME_LENGTH;

/** The server checks this too, but it would refuse the whole session for one damaged gesture. */
function isGesture(gesture) {
  const { format_version, label, kind, max_distance, templates } = gesture ?? {};
  const isKeyframe = (keyframe) => isList(keyframe, 42, 42, (x) => Number.isInteger(x) && Math.abs(x) <= 9999);
  const isTemplate = (template) => isList(template, ...(kind === "pose" ? [1, 1] : [2, 61]), isKeyframe);
  return (
    format_version === 1 &&
    Object.keys(gesture).every((field) => FIELDS.includes(field)) &&
    isName(label) &&
    label.trim() !== "" &&
    ["motion", "pose"].includes(kind) &&
    Number.isFinite(max_distance) &&
    max_distance >= 0.01 &&
    max_distance <= 1 &&
    isList(templates, 1, 5, isTemplate)
  );
}

export class Collection extends EventTarget {
  gestures = [];
  /** The labels of the server's own model, which a taught gesture cannot take. */
  reserved = [];
  /** False once the browser has refused to store the gestures, which then last until a reload. */
  isStored = true;

  constructor() {
    super();
    this.#read();
    addEventListener("storage", ({ key }) => key === KEY && this.#read());
  }

  /** The label for a name as it was typed. It throws if the name cannot be used, unless it is that of `own`. */
  checkName(name, own) {
    const label = name.trim().normalize();
    if (!isName(label)) throw new Error(`Give it a name of up to ${MAX_NAME_LENGTH} characters, on one line.`);
    const others = this.gestures.map((gesture) => gesture.label).filter((other) => other !== own);
    if ([...this.reserved, ...others].some((other) => sameName(other, label))) {
      throw new Error(`There is already a gesture called “${label}”. Choose another name, or rename that one.`);
    }
    if (others.length >= MAX_GESTURES) throw new Error(`The limit is ${MAX_GESTURES} gestures. Delete one first.`);
    return label;
  }

  /** Adds a gesture, or puts it in the place of the one that is called `replacing`. */
  put(gesture, replacing = gesture.label) {
    const index = this.gestures.findIndex(({ label }) => label === replacing);
    this.#write(index < 0 ? [...this.gestures, gesture] : this.gestures.with(index, gesture));
  }

  remove(label) {
    this.#write(this.gestures.filter((gesture) => gesture.label !== label));
  }

  async load(file) {
    let gesture;
    try {
      gesture = file.size <= MAX_FILE_BYTES && JSON.parse(await file.text());
    } catch {
      throw new Error(`${file.name} is damaged, or is not JSON in UTF-8.`);
    }
    if (gesture?.format_version > 1) throw new Error(`${file.name} has a newer format. Upgrade gesturewire.`);
    if (!isGesture(gesture)) throw new Error(`${file.name} is not a taught gesture, or is damaged.`);
    this.put({ ...gesture, label: this.checkName(gesture.label) });
  }

  #read() {
    try {
      this.gestures = (JSON.parse(localStorage.getItem(KEY)) ?? []).filter(isGesture);
    } catch {
      // The page works without storage.
    }
    this.dispatchEvent(new Event("change"));
  }

  #write(gestures) {
    this.gestures = gestures;
    try {
      localStorage.setItem(KEY, JSON.stringify(gestures));
      this.isStored = true;
    } catch {
      this.isStored = false;
    }
    this.dispatchEvent(new Event("change"));
  }
}
