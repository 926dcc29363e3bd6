// A kiosk: wake it with a palm, choose by fingers, drag a card, turn a dial, and hold a thumb up to confirm.
// The cards and the dial use only DOM events, so a mouse, a finger and a keyboard work too.

import { attachCursor } from "../cursor.js";
import { GestureWire } from "../gesturewire.js";
import { runFooter } from "./footer.js";
import { HEAT, Order } from "./order.js";

const HOLD_MS = { stop: 700, one: 400, two: 400, three: 400, four: 400, thumb_up: 1500 };
const AWAKE_MS = 3_600_000; // The order keeps its own time, so the server need only say when someone has left.
const JUMP_MS = 1500; // After a longer gap between frames the server starts afresh, with everyone asleep.
const TICK_MS = 250;
const TAP_PX = 24; // A press that strays no further than this is a tap. A hand is less steady than a finger.
const TURN_A_STEP = 3; // A wrist turns about 45 degrees each way, and that covers the dial.
const HEAT_KEYS = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 };

const find = (selector) => document.querySelector(selector);
const findAll = (selector) => [...document.querySelectorAll(selector)];
const [kiosk, cup, dial, ending] = ["main", "#cup", "#dial", "#ending"].map(find);
const [drinks, cards] = ["#drinks input", "#cards button"].map(findAll);

const order = new Order(render);
const wire = new GestureWire({
  wake: "stop",
  awake_ms: AWAKE_MS,
  gestures: Object.keys(HOLD_MS),
  hold_ms: HOLD_MS,
  poses: true,
  hands: true,
});

runFooter(wire);
followHands();
followPresses();
setInterval(() => order.tick(), TICK_MS);
render();

function followHands() {
  const awake = new Set();
  /** The poses that are being held, each with the time at which its `start` arrived. */
  let poses = [];
  let lastFrame = { faces: [] };

  const greet = (person) => order.greet(person, lastFrame.faces.find((face) => face.person === person)?.box);

  // A hand that points is always in some shape, often `one` or `three`. So fingers and the cursor never count together.
  function counts({ label, person }) {
    if (label === "stop") return !order.isOpen;
    return order.belongsTo(person) && order.step === (label === "thumb_up" ? "adjusting" : "choosing");
  }
  attachCursor(wire, {
    accept: ({ person }) => order.belongsTo(person) && order.step === "adjusting" && !order.isEnding,
  });

  wire.on("attention", (attention) => {
    const { person, time_ms } = attention;
    if (attention.awake) {
      awake.add(person);
      return greet(person);
    }
    awake.delete(person);
    if (!order.belongsTo(person)) return;
    const streamBrokeOff = wire.state !== "live" || time_ms - lastFrame.time_ms > JUMP_MS;
    streamBrokeOff ? order.loseSight() : order.end();
  });

  wire.on("pose", (pose) => {
    const { label, person, hand, phase } = pose;
    poses = poses.filter((other) => other.label !== label || other.person !== person || other.hand !== hand);
    if (phase === "start") poses.push({ ...pose, sinceMs: performance.now() });
    if (phase === "start" && order.belongsTo(person)) order.keep();
    // A hold's gesture comes `hold_ms` after its pose starts, so a CSS transition of that length is its progress.
    const ring = find(`[data-hold=${label}]`);
    const isHeld = poses.some((other) => other.label === label && counts(other));
    ring.style.setProperty("--hold", `${HOLD_MS[label]}ms`);
    ring.classList.toggle("holding", isHeld);
  });

  wire.on("gesture", (gesture) => {
    if (!counts(gesture)) return;
    if (gesture.label === "thumb_up") order.place();
    else order.choose(find(`[data-hold=${gesture.label}] input`).value);
  });

  wire.on("ack", (ack) => {
    if (!ack.hands) return;
    lastFrame = ack;
    order.see(ack.faces, ack.time_ms);
    const isTooLow = ack.hands.length && ack.hands.every(({ too_low }) => too_low);
    say(find("#hint"), isTooLow ? "Raise your hand a little" : "");
  });

  // The server says nothing when someone who is awake already holds up a palm, as whoever waited their turn is.
  setInterval(() => {
    for (const { label, person, sinceMs } of poses) {
      if (label === "stop" && awake.has(person) && performance.now() - sinceMs >= HOLD_MS.stop) greet(person);
    }
  }, TICK_MS);
}

function followPresses() {
  find("#wake").onclick = () => order.beginByTouch();
  find("#drinks").onchange = ({ target }) => order.choose(target.value);
  find("#place").onclick = () => order.place();
  find("#keep").onclick = ending.oncancel = () => order.keep();
  for (const button of findAll(".discard")) button.onclick = () => order.end();
  cards.forEach(followCard);
  followDial();
}

/** A tap adds a card or takes it out. A drag adds it if it ends in the cup, and takes it out if it ends elsewhere. */
function followCard(card) {
  const extra = card.textContent;
  const toggle = () => order.setExtra(extra, !order.extras.has(extra));
  const isOverCup = ({ clientX, clientY }) => document.elementsFromPoint(clientX, clientY).includes(cup);
  onDrag(card, (first) => {
    let isTap = true;
    return {
      move(event) {
        const [x, y] = [event.clientX - first.clientX, event.clientY - first.clientY];
        isTap &&= Math.hypot(x, y) <= TAP_PX;
        card.style.translate = `${x}px ${y}px`;
        cup.classList.toggle("receiving", isOverCup(event));
      },
      drop: (event) => (isTap ? toggle() : order.setExtra(extra, isOverCup(event))),
      end() {
        card.style.translate = "";
        cup.classList.remove("receiving");
      },
    };
  });
  card.onclick = ({ detail }) => {
    if (detail === 0) toggle(); // pressed by keyboard
  };
}

function followDial() {
  onDrag(dial, (first) => {
    const heatAtPress = order.heat;
    return {
      // A hand's turn is the event's `twist`. A mouse or a finger cannot turn, and drags sideways instead.
      move({ isTrusted, clientX, twist }) {
        const turn = isTrusted ? (clientX - first.clientX) / 2 : ((twist + 180) % 360) - 180;
        order.setHeat(heatAtPress + turn / TURN_A_STEP);
      },
    };
  });
  dial.onkeydown = (event) => {
    if (!HEAT_KEYS[event.key]) return;
    event.preventDefault();
    order.setHeat(order.heat + HEAT_KEYS[event.key]);
  };
}

/** Calls `begin` at each press. Of the handlers that it returns, `drop` is skipped if the drag is cancelled. */
function onDrag(element, begin) {
  element.onpointerdown = (first) => {
    if (first.button !== 0 || element.matches(".dragged")) return;
    const { move, drop, end } = begin(first);
    const drag = new AbortController();
    const on = (type, listener) =>
      addEventListener(type, (event) => event.pointerId === first.pointerId && listener(event), {
        signal: drag.signal,
      });
    const finish = () => {
      drag.abort();
      element.classList.remove("dragged");
      end?.();
    };
    on("pointermove", move);
    on("pointercancel", finish);
    on("pointerup", (event) => {
      drop?.(event);
      finish();
    });
    element.setPointerCapture(first.pointerId);
    element.classList.add("dragged");
    order.keep();
  };
}

function render() {
  const { step, visitor, drink, extras, heat } = order;
  const focusWasInKiosk = kiosk.contains(document.activeElement);
  const stepChanged = kiosk.dataset.step !== step;
  kiosk.dataset.step = step;
  for (const panel of findAll(".panel")) panel.inert = step !== "adjusting";
  for (const input of drinks) input.checked = input.value === drink;
  for (const card of cards) card.ariaPressed = String(extras.has(card.textContent));

  const ariaValueNow = Math.round(heat);
  Object.assign(dial, { ariaValueNow, ariaValueMin: HEAT.min, ariaValueMax: HEAT.max });
  dial.ariaValueText = `${ariaValueNow}\u00a0°C`;
  dial.style.setProperty("--share", (heat - HEAT.min) / (HEAT.max - HEAT.min));
  say(dial.firstElementChild, dial.ariaValueText);

  const added = cards.map((card) => card.textContent).filter((extra) => extras.has(extra));
  const summary = [drink, ...added.map((extra) => extra.toLowerCase()), dial.ariaValueText].join(", ");
  for (const element of findAll(".summary")) say(element, drink ? summary : "");

  if (order.isEnding) {
    ending.dataset.visitor = visitor.kind;
    say(find("#seconds"), String(Math.ceil(order.leftMs / 1000)));
    if (!ending.open) ending.showModal();
  } else {
    ending.close();
  }
  // The control that had the focus has just been hidden.
  if (stepChanged && focusWasInKiosk) find(`[data-focus-at=${step}]`)?.focus();
}

/** Text that is set again is read aloud again, so this sets only what is new. */
function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
