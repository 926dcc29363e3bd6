// The event log, the figures, the slider's value and the problem box. Whatever the server says is set as text.

import { element } from "./dom.js";
import { readable } from "./names.js";

const EVENTS_KEPT = 50;

const milliseconds = (value) => (value === undefined ? "–" : `${Math.round(value)} ms`);
const make = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });

export function showProblem(problem) {
  element("problem").hidden = !problem;
  element("problem-text").textContent = problem?.message ?? "";
  element("token-form").hidden = problem?.code !== "bad_token";
  element("notice").textContent = "";
}

export function showSensitivity(steps) {
  element("sensitivity").value = steps;
  element("sensitivity-value").textContent = steps > 0 ? `+${steps}` : steps || "Default";
}

export function showFigures(figures) {
  element("fps").textContent = figures ? `${Math.round(figures.fps)} fps` : "–";
  element("dropped").textContent = figures?.dropped ?? "–";
  element("server-ms").textContent = milliseconds(figures?.serverMs);
  element("lag-ms").textContent = milliseconds(figures?.lagMs);
}

export function logGesture({ label, confidence, delay }) {
  const stages = {
    onset: delay.onset_ms,
    "capture and network": Math.max(delay.capture_to_receipt_ms - delay.server_ms, 0),
    queue: delay.queue_ms,
    decode: delay.decode_ms,
    inference: delay.inference_ms,
  };
  // The parts are rounded first, so that the figures on show add up.
  const total = Object.values(stages).reduce((sum, value) => sum + Math.round(value), 0);
  const parts = Object.entries(stages).map(([stage, value]) => `${stage} ${milliseconds(value)}`);
  const item = make("li", "");
  item.append(
    make("strong", readable(label)),
    make("span", `delay ${milliseconds(total)} · ${Math.round(100 * confidence)}% ·`),
    make("time", new Date().toLocaleTimeString()),
    make("small", parts.join(" · ")),
  );
  const events = element("events");
  events.prepend(item);
  events.children[EVENTS_KEPT]?.remove();
  element("no-events").hidden = true;

  const flash = element("flash");
  flash.textContent = readable(label);
  flash.animate([{ opacity: 1 }, { opacity: 1, offset: 0.7 }, { opacity: 0 }], 1400);
}
