// The event log, the figures, the slider's value and the problem box. Whatever the server says is set as text.

import { readable } from "./cards.js";
import { TOKEN_ADVICE } from "./token.js";

const EVENTS_KEPT = 50;

const milliseconds = (value) => (value === undefined ? "–" : `${Math.round(value)} ms`);
const make = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });

export function showProblem(problem) {
  const needsToken = problem?.code === "bad_token";
  document.getElementById("problem").hidden = !problem;
  document.getElementById("problem-text").textContent = needsToken ? TOKEN_ADVICE : (problem?.message ?? "");
  document.getElementById("token-form").hidden = !needsToken;
}

export function showSensitivity(steps) {
  document.getElementById("sensitivity").value = steps;
  document.getElementById("sensitivity-value").textContent = steps > 0 ? `+${steps}` : steps || "Default";
}

export function showFigures(figures) {
  document.getElementById("fps").textContent = figures ? `${Math.round(figures.fps)} fps` : "–";
  document.getElementById("dropped").textContent = figures?.dropped ?? "–";
  document.getElementById("server-ms").textContent = milliseconds(figures?.serverMs);
  document.getElementById("lag-ms").textContent = milliseconds(figures?.lagMs);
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
  const events = document.getElementById("events");
  events.prepend(item);
  events.children[EVENTS_KEPT]?.remove();
  document.getElementById("no-events").hidden = true;

  const flash = document.getElementById("flash");
  flash.textContent = readable(label);
  flash.animate([{ opacity: 1 }, { opacity: 1, offset: 0.7 }, { opacity: 0 }], 1400);
}
