// What the user has chosen. The controls are drawn from this and `start` is made from it, so the two always agree.

import { load, save } from "./storage.js";

const THRESHOLD_STEP = 0.05;

export class Settings {
  /** The server's default model, once it is known. */
  model = null;
  token;
  #chosen = { sensitivity: 0, turnedOff: [], camera: "", ...load("settings") };

  get sensitivity() {
    return this.#chosen.sensitivity;
  }

  get camera() {
    return this.#chosen.camera;
  }

  /** The labels to report. Choices made for another model cannot turn off all of this one's. */
  get gestures() {
    const on = this.#labels.filter((label) => !this.#chosen.turnedOff.includes(label));
    return on.length ? on : this.#labels;
  }

  choose(changes) {
    save("settings", Object.assign(this.#chosen, changes));
  }

  /** The last gesture stays on, since a session needs at least one. */
  toggle(label) {
    const { gestures } = this;
    const on = this.#labels.filter((other) => gestures.includes(other) !== (other === label));
    if (on.length) this.choose({ turnedOff: this.#labels.filter((other) => !on.includes(other)) });
  }

  sessionOptions() {
    if (!this.model) return { token: this.token };
    const { threshold, thresholds } = this.model.detector;
    const shifted = (own) => Math.min(Math.max(own - THRESHOLD_STEP * this.sensitivity, 0.1), 0.98);
    return {
      token: this.token,
      gestures: this.gestures,
      threshold: shifted(threshold),
      thresholds: Object.fromEntries(Object.entries(thresholds).map(([label, own]) => [label, shifted(own)])),
    };
  }

  get #labels() {
    return this.model?.gestures.map(({ label }) => label) ?? [];
  }
}
