// Teaches a gesture: three takes to a countdown, the server's verdict on each, and another go at any of them.

import { replay } from "./replay.js";

const TAKES = [0, 1, 2];
const COUNTDOWN = [3, 2, 1];
const BEAT_MS = 800;
const TAKE_MS = 3500;

const element = (id) => document.getElementById(id);

export class Teaching {
  #wire;
  #collection;
  #goLive;
  #takes = [];
  /** The label under which the takes on show were saved, if they were. */
  #saved;
  #job = null;

  /** `goLive` starts the camera if nothing is running. */
  constructor(wire, collection, goLive) {
    this.#wire = wire;
    this.#collection = collection;
    this.#goLive = goLive;
    element("teach-form").onsubmit = (event) => {
      event.preventDefault();
      if (this.#job) this.#job.abort();
      else this.#run(TAKES);
    };
    element("teach-kind").onchange = () => this.#takes.length === TAKES.length && this.#run([]);
    wire.on("state", (state) => state === "stopped" && this.#job?.abort());
  }

  /** Records the takes with these numbers, and then has them all checked. */
  async #run(numbers) {
    const { signal } = (this.#job = new AbortController());
    this.#showBusy(true);
    try {
      const isNew = numbers === TAKES;
      const label = this.#collection.checkName(element("teach-name").value, isNew ? undefined : this.#saved);
      if (isNew) [this.#takes, this.#saved] = [[], undefined];
      this.#say("Make the gesture once at each “Go”, or hold it until the bar is full.");
      this.#showTakes();
      if (numbers.length) await this.#record(numbers, signal);
      this.#say("Checking…");
      await this.#check(label, signal);
    } catch (error) {
      this.#say(signal.aborted ? "Teaching was stopped." : error.message, signal.aborted ? "" : "failed");
    } finally {
      this.#job = null;
      this.#showBusy(false);
      element("verdict").scrollIntoView({ block: "nearest" });
    }
  }

  async #record(numbers, signal) {
    element("stage").scrollIntoView({ block: "nearest" });
    this.#goLive();
    while (this.#wire.state !== "live") await pause(100, signal);
    for (const number of numbers) {
      element("cue-take").textContent = `Take ${number + 1} of ${TAKES.length}`;
      element("cue").hidden = false;
      for (const count of COUNTDOWN) {
        element("cue-count").textContent = count;
        await pause(BEAT_MS, signal);
      }
      element("cue-count").textContent = "Go";
      const filling = element("cue-bar").animate({ scale: ["0 1", "1 1"] }, TAKE_MS);
      this.#takes[number] = await this.#wire.record(TAKE_MS, { signal }).finally(() => filling.cancel());
      this.#showTakes();
    }
    element("cue").hidden = true;
  }

  async #check(label, signal) {
    const taught = this.#collection.gestures.filter((gesture) => gesture.label !== this.#saved);
    const kind = element("teach-kind").value || undefined;
    const { gesture, report } = await this.#wire.teach(label, this.#takes, { kind, taught, signal });
    this.#showTakes(report.takes);
    if (!gesture) {
      return this.#say(`${this.#saved ? "The earlier version is kept." : "Not saved."} ${report.message}`, "failed");
    }
    this.#collection.put(gesture, this.#saved);
    this.#saved = gesture.label;
    const how = gesture.kind === "pose" ? "a held pose" : "a movement";
    this.#say(`Saved as ${how}: try it now. ${report.message}`, report.confused_with.length ? "caution" : "works");
  }

  #showTakes(reports = []) {
    const items = this.#takes.map((take, number) => {
      const item = element("take").content.firstElementChild.cloneNode(true);
      item.dataset.status = reports[number]?.status ?? "";
      item.querySelector("small").textContent = reports[number]?.message ?? "";
      const redo = Object.assign(item.querySelector("button"), { textContent: `Redo take ${number + 1}` });
      redo.disabled = Boolean(this.#job);
      redo.onclick = () => this.#run(TAKES.filter((other) => other === number || !this.#takes[other]));
      const canvas = item.querySelector("canvas");
      canvas.classList.toggle("mirrored", element("picture").classList.contains("mirrored"));
      replay(canvas, take);
      return item;
    });
    element("takes").replaceChildren(...items);
  }

  #showBusy(busy) {
    element("teach").textContent = busy ? "Cancel" : "Record 3 takes";
    for (const control of element("teaching").querySelectorAll("#takes button, #teach-form :is(input, select)")) {
      control.disabled = busy;
    }
    element("cue").hidden = true;
  }

  #say(text, tone = "") {
    element("verdict").textContent = text;
    element("verdict").dataset.tone = tone;
  }
}

async function pause(ms, signal) {
  await new Promise((resolve) => setTimeout(resolve, ms));
  signal.throwIfAborted();
}
