// Turns gesturewire's pointers into cursors and ordinary DOM events, so that a page made for a mouse works. Apache-2.0.

const FIRST_POINTER_ID = 1000; // Browsers number real pointers from 0.
const THUMB_PX = 16; // A range input's thumb has about this width, and a script cannot measure it.
const FOCUSABLE = "a[href], button, input, select, textarea, summary, [tabindex], [contenteditable]";
const CURSOR_STYLE = `
  position: fixed; inset: -14px auto auto -14px; z-index: 2147483647; box-sizing: border-box; width: 28px; height: 28px;
  margin: 0; padding: 0; border: 3px solid #fff; border-radius: 50%; box-shadow: 0 0 0 2px #000a, 0 2px 10px #0006;
  background: #0003; pointer-events: none; transition: translate 70ms linear, scale 100ms;`;

export function attachCursor(wire, { accept = () => true } = {}) {
  const cursors = new Map();
  const restoreCapture = emulateCapture((id) => cursors.get(id - FIRST_POINTER_ID));
  const stopListening = wire.on("pointer", (pointer) => {
    const { person, phase } = pointer;
    if (phase === "leave" || !accept(pointer)) {
      cursors.get(person)?.remove();
      cursors.delete(person);
    } else {
      if (!cursors.has(person)) cursors.set(person, new Cursor(FIRST_POINTER_ID + person, !cursors.size));
      cursors.get(person).follow(pointer);
    }
  });
  wire.configure({ pointer: true });
  return () => {
    stopListening();
    cursors.forEach((cursor) => cursor.remove());
    cursors.clear();
    restoreCapture();
  };
}

/** One person's cursor, which sends the events that a mouse would. */
class Cursor {
  captured = null;

  #element = document.createElement("div");
  #fields;
  /** The element under the cursor, and then its ancestors. */
  #hovered = [];
  #press = null;

  constructor(pointerId, isPrimary) {
    this.#fields = { pointerId, isPrimary, pointerType: "mouse", view: window };
    Object.assign(this.#element, { className: "gesturewire-cursor", ariaHidden: "true", popover: "manual" });
    this.#element.style.cssText = CURSOR_STYLE;
    document.documentElement.append(this.#element);
    this.#raise();
  }

  get isDown() {
    return Boolean(this.#press);
  }

  follow({ phase, x, y, angle, cancelled }) {
    const { clientX: lastX, clientY: lastY } = this.#fields;
    const [clientX, clientY] = [x * (viewport("Width") - 1), y * (viewport("Height") - 1)];
    const [movementX, movementY] = [clientX - (lastX ?? clientX), clientY - (lastY ?? clientY)];
    const place = { clientX, clientY, screenX: screenX + clientX, screenY: screenY + clientY, movementX, movementY };
    Object.assign(this.#fields, place, { twist: ((Math.round(angle) % 360) + 360) % 360 });
    this.#element.style.translate = `${clientX}px ${clientY}px`;

    if (!this.captured?.isConnected) this.captured = null;
    this.#hover(this.captured ?? elementAt(clientX, clientY));
    this.#send("move");
    this.#press?.slider?.moveTo(clientX, clientY);
    if (phase === "down") this.#down();
    if (phase === "up" && this.#press) this.#up(!cancelled);
  }

  remove() {
    if (this.#press) this.#up(false);
    this.#hover(null);
    this.#element.remove();
  }

  #down() {
    const [target] = this.#hovered;
    if (this.#hovered.some((element) => element.hasAttribute("data-no-pinch"))) return;
    const press = (this.#press = { path: this.#hovered });
    this.#showPressed(true);
    // As with a mouse, a page that cancels pointerdown gets no mouse events until the release.
    press.withoutMouse = !this.#dispatch(target, PointerEvent, "pointerdown", { button: 0 });
    if (press.withoutMouse || !this.#dispatch(target, MouseEvent, "mousedown", { button: 0 })) return;
    press.path.find((element) => element.matches(FOCUSABLE))?.focus({ preventScroll: true });
    if (target.matches("input[type=range]:enabled")) press.slider = new Slider(target);
    press.slider?.moveTo(this.#fields.clientX, this.#fields.clientY);
  }

  #up(clicks) {
    const { path, slider, withoutMouse } = this.#press;
    const [target] = this.#hovered;
    this.#press = null;
    this.#showPressed(false);
    // The `pointerup` still follows, since a page that was made for a mouse may listen for nothing else.
    if (!clicks) this.#dispatch(target, PointerEvent, "pointercancel", { button: -1, cancelable: false });
    this.#dispatch(target, PointerEvent, "pointerup", { button: 0 });
    if (!withoutMouse) this.#dispatch(target, MouseEvent, "mouseup", { button: 0 });
    this.capture(null);
    slider?.release();
    const clicked = this.#hovered.find((element) => path.includes(element));
    if (clicks && clicked) this.#dispatch(clicked, PointerEvent, "click", { button: 0, detail: 1 });
    this.#raise(); // the click may have opened a dialog
  }

  capture(element) {
    const before = this.captured;
    this.captured = element;
    if (before && before !== element) this.#dispatch(before, PointerEvent, "lostpointercapture");
    if (element && before !== element) this.#dispatch(element, PointerEvent, "gotpointercapture");
  }

  #hover(element) {
    const [before, after] = [this.#hovered, ancestry(element)];
    if (before[0] === after[0]) return;
    const alone = { bubbles: false, composed: false };
    if (before[0]) this.#send("out", before[0], { relatedTarget: element });
    for (const left of before.filter((each) => !after.includes(each))) this.#send("leave", left, alone);
    this.#hovered = after;
    if (element) this.#send("over", element, { relatedTarget: before[0] });
    for (const entered of after.filter((each) => !before.includes(each)).reverse()) this.#send("enter", entered, alone);
  }

  #send(what, target = this.#hovered[0], fields = {}) {
    this.#dispatch(target, PointerEvent, `pointer${what}`, { button: -1, ...fields });
    if (what !== "move" || !this.#press?.withoutMouse) this.#dispatch(target, MouseEvent, `mouse${what}`, fields);
  }

  /** Returns false if the page cancelled the event. */
  #dispatch(target, Kind, type, fields = {}) {
    const pressesDisabled = /^(click|mousedown|mouseup)$/.test(type) && target.closest(":disabled:not(fieldset)");
    if (pressesDisabled) return false;
    const held = { buttons: Number(this.isDown), pressure: this.isDown / 2 };
    const flags = { bubbles: true, cancelable: true, composed: true };
    return target.dispatchEvent(new Kind(type, { ...flags, ...this.#fields, ...held, ...fields }));
  }

  #showPressed(pressed) {
    Object.assign(this.#element.style, { scale: pressed ? 0.7 : 1, background: pressed ? "#4fd1c5" : "#0003" });
  }

  // Only the top layer is above a modal dialog, and the last to enter that layer is in front.
  #raise() {
    if (!this.#element.isConnected) return;
    this.#element.hidePopover?.();
    this.#element.showPopover?.();
  }
}

/** Moves a range input, which browsers do only for a real pointer. */
class Slider {
  #input;
  #valueBefore;

  constructor(input) {
    this.#input = input;
    this.#valueBefore = input.value;
  }

  moveTo(x, y) {
    const input = this.#input;
    const { left, top, width, height } = input.getBoundingClientRect();
    const { writingMode, direction } = getComputedStyle(input);
    const [along, length] = writingMode.startsWith("horizontal") ? [x - left, width] : [y - top, height];
    const share = (along - THUMB_PX / 2) / (length - THUMB_PX);
    const [min, max, before] = [Number(input.min || 0), Number(input.max || 100), input.value];
    // The input clamps and rounds the number. Setting `value` instead would hide the change from React.
    input.valueAsNumber = min + (max - min) * (direction === "rtl" ? 1 - share : share);
    if (input.value !== before) input.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  }

  release() {
    if (this.#input.value !== this.#valueBefore) this.#input.dispatchEvent(new Event("change", { bubbles: true }));
  }
}

/** Browsers refuse to capture a pointer that they do not know, which would break most code that drags. */
function emulateCapture(cursorOf) {
  const emulations = {
    setPointerCapture: (cursor, element) => void (cursor.isDown && cursor.capture(element)),
    releasePointerCapture: (cursor, element) => void (cursor.captured === element && cursor.capture(null)),
    hasPointerCapture: (cursor, element) => cursor.captured === element,
  };
  const originals = {};
  for (const [name, emulate] of Object.entries(emulations)) {
    originals[name] = Element.prototype[name];
    Element.prototype[name] = function (id) {
      return cursorOf(id) ? emulate(cursorOf(id), this) : originals[name].call(this, id);
    };
  }
  return () => Object.assign(Element.prototype, originals);
}

/** The viewport's width or height without its scroll bars. A page with no doctype has them on its body. */
function viewport(side) {
  return (document.compatMode === "BackCompat" ? document.body : document.documentElement)[`client${side}`];
}

function elementAt(x, y, root = document) {
  const element = root.elementFromPoint(x, y) ?? document.documentElement;
  return element.shadowRoot && element.shadowRoot !== root ? elementAt(x, y, element.shadowRoot) : element;
}

function ancestry(element) {
  return element
    ? [element, ...ancestry(element.assignedSlot ?? element.parentElement ?? element.parentNode?.host)]
    : [];
}
