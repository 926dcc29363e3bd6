// A kiosk: wake it with a palm, choose by fingers, drag a card, turn a dial, and hold a thumb up to confirm.
// The cards and the dial use only DOM events, so a mouse, a finger and a keyboard work too.

import { attachCursor } from "../cursor.js";
import { GestureWire } from "../gesturewire.js";
import { runFooter } from "./footer.js";

const HOLD_MS = { stop: 700, one: 400, two: 400, three: 400, four: 400, thumb_up: 1500 };
const DONE_MS = 4000;
const HEAT = { min: 50, usual: 65, max: 80 };
const TURN_A_STEP = 3; // A wrist turns about 45 degrees each way, and that covers the dial.

const find = (selector) => document.querySelector(selector);
const findAll = (selector) => [...document.querySelectorAll(selector)];
const [kiosk, cup, dial] = ["main", "#cup", "#dial"].map(find);
const cards = findAll("#cards button");
const awake = new Set();
let heat;

const wire = new GestureWire({
  wake: "stop",
  awake_ms: 20_000,
  gestures: Object.keys(HOLD_MS),
  hold_ms: HOLD_MS,
  poses: true,
  hands: true,
});
attachCursor(wire);
runFooter(wire);

wire.on("attention", (attention) => {
  attention.awake ? awake.add(attention.person) : awake.delete(attention.person);
  if (kiosk.dataset.screen !== "done") show(awake.size ? "order" : "asleep");
});
// A hold's gesture comes `hold_ms` after its pose starts, so a CSS transition of that length is its progress.
wire.on("pose", ({ label, phase }) => {
  find(`[data-hold=${label}]`).style.setProperty("--hold", `${HOLD_MS[label]}ms`);
  find(`[data-hold=${label}]`).classList.toggle("holding", phase === "start");
});
wire.on("gesture", ({ label }) => kiosk.dataset.screen === "order" && find(`[data-hold=${label}]`).click());
wire.on("ack", ({ hands }) => {
  if (!hands) return;
  const hint = hands.length && hands.every(({ too_low }) => too_low) ? "Raise your hand a little" : "";
  if (find("#hint").textContent !== hint) find("#hint").textContent = hint; // or it is read aloud again
});

function show(screen) {
  if (screen === "order" && kiosk.dataset.screen !== "order") {
    find("#drinks input").checked = true;
    cards.forEach((card) => (card.ariaPressed = "false"));
    setHeat(HEAT.usual);
  }
  kiosk.dataset.screen = screen;
}

function summarise() {
  const extras = cards.filter((card) => card.ariaPressed === "true").map((card) => card.textContent.toLowerCase());
  const summary = [find("#drinks :checked").value, ...extras, dial.ariaValueText].join(", ");
  findAll(".summary").forEach((element) => (element.textContent = summary));
}

function setHeat(value) {
  heat = Math.min(Math.max(value, HEAT.min), HEAT.max);
  const ariaValueNow = Math.round(heat);
  Object.assign(dial, { ariaValueNow, ariaValueMin: HEAT.min, ariaValueMax: HEAT.max });
  dial.firstElementChild.textContent = dial.ariaValueText = `${ariaValueNow} °C`;
  dial.style.setProperty("--share", (heat - HEAT.min) / (HEAT.max - HEAT.min));
  summarise();
}

/** Calls `move` with the first and the latest event of each drag on the element, and `drop` with the last. */
function onDrag(element, move, drop) {
  element.onpointerdown = (first) => {
    element.setPointerCapture(first.pointerId);
    element.classList.add("dragged");
    element.onpointermove = (event) => event.pointerId === first.pointerId && move(first, event);
    element.onlostpointercapture = (event) => {
      element.onpointermove = null;
      element.classList.remove("dragged");
      drop?.(event);
    };
  };
}

for (const card of cards) {
  const isOverCup = ({ clientX, clientY }) => document.elementsFromPoint(clientX, clientY).includes(cup);
  const move = (first, event) => {
    card.style.translate = `${event.clientX - first.clientX}px ${event.clientY - first.clientY}px`;
    cup.classList.toggle("receiving", isOverCup(event));
  };
  // A card that is dropped in the cup is added, and one that is dropped elsewhere is taken out.
  onDrag(card, move, () => {
    card.ariaPressed = String(cup.classList.contains("receiving"));
    card.style.translate = "";
    cup.classList.remove("receiving");
    summarise();
  });
  card.onclick = ({ detail }) => {
    if (detail === 0) card.ariaPressed = String(card.ariaPressed !== "true"); // pressed by keyboard
    summarise();
  };
}

let heatAtPress;
dial.addEventListener("pointerdown", () => (heatAtPress = heat));
// A hand's turn is the event's `twist`. A mouse or a finger cannot turn, and drags sideways instead.
onDrag(dial, (first, { isTrusted, clientX, twist }) => {
  const turn = isTrusted ? (clientX - first.clientX) / 2 : ((twist + 180) % 360) - 180;
  setHeat(heatAtPress + turn / TURN_A_STEP);
});
dial.onkeydown = ({ key }) => setHeat(heat + ({ ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 }[key] ?? 0));

find("#drinks").onchange = summarise;
find("#wake").onclick = () => show("order");
find("#place").onclick = () => {
  show("done");
  setTimeout(() => show(awake.size ? "order" : "asleep"), DONE_MS);
};
