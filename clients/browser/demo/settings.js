// What the user has chosen. The controls are drawn from this and `start` is made from it, so the two always agree.

import { load, save } from "./storage.js";

const THRESHOLD_STEP = 0.05;
const TAUGHT_THRESHOLD = 0.6;

export class Settings {
  /** The server's default model, once it is known. */
  model = null;
  token;
  /** The gestures that were taught in this browser. */
  taught = [];
  #chosen = { sensitivity: 0, turnedOff: [], camera: "", ...load("settings") };

  get sensitivity() {
    return this.#chosen.sensitivity;
  }

  get camera() {
    return this.#chosen.camera;
  }

  /** Every gesture on offer. One that was taught here takes the place of the server's of that name. */
  get offered() {
    const taught = this.#usableTaught.map(({ label }) => ({ label, description: "Taught in this browser." }));
    const served = this.model?.gestures.filter(({ label }) => !taught.some((own) => own.label === label)) ?? [];
    return [...taught, ...served];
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
    const taught = this.#usableTaught;
    const defaults = [...Object.entries(thresholds), ...taught.map(({ label }) => [label, TAUGHT_THRESHOLD])];
    return {
      token: this.token,
      taught: taught.length ? taught : undefined,
      gestures: this.gestures,
      threshold: shifted(threshold),
      thresholds: Object.fromEntries(defaults.map(([label, own]) => [label, shifted(own)])),
    };
  }

  get #labels() {
    return this.offered.map(({ label }) => label);
  }

  get #usableTaught() {
    return this.model?.tracksHands ? this.taught : [];
  }
}
