// The event log and the row of figures. Whatever the server says is set as text.

import { readable } from "./cards.js";

const EVENTS_KEPT = 50;

const milliseconds = (value) => (value === undefined ? "–" : `${Math.round(value)} ms`);
const make = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });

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
  const item = make("li", "");
  item.append(
    make("strong", readable(label)),
    make("time", `${Math.round(100 * confidence)}% · ${new Date().toLocaleTimeString()}`),
    make(
      "small",
      Object.entries(stages)
        .map(([stage, value]) => `${stage} ${milliseconds(value)}`)
        .join(" · "),
    ),
  );
  const events = document.getElementById("events");
  events.prepend(item);
  events.children[EVENTS_KEPT]?.remove();
  document.getElementById("no-events").hidden = true;

  const flash = document.getElementById("flash");
  flash.textContent = readable(label);
  flash.animate([{ opacity: 1 }, { opacity: 1, offset: 0.7 }, { opacity: 0 }], 1400);
}
