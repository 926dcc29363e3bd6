// The kiosk's one state: the order, how far it has got, whose it is and when it ends. It knows nothing of the page.

export const HEAT = { min: 50, usual: 65, max: 80 };

const IDLE_MS = 20_000;
const WARNING_MS = 20_000; // WCAG asks for at least this long in which to answer.
const DONE_MS = 4000;
const GONE_MS = 2000; // A new session takes a moment to find a face.

/**
 * The steps are `asleep`, `choosing`, `adjusting` and `done`. The visitor is of one of these kinds:
 *
 * - `touch` uses the screen, a mouse or a keyboard. The camera cannot tell which person that is, so no hand counts.
 * - `hand` is one `person`, whose `face` is where it was last seen. Nobody else's hand counts.
 * - `lost` was a `hand` until the stream broke off. Ids do not outlast that, so only the face's place identifies them.
 */
export class Order {
  step = "asleep";
  visitor = null;
  drink = null;
  extras = new Set();
  heat = HEAT.usual;

  #endsMs = Infinity;
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
  }

  get isOpen() {
    return this.step === "choosing" || this.step === "adjusting";
  }

  get leftMs() {
    return this.#endsMs - performance.now();
  }

  get isEnding() {
    return this.step === "adjusting" && this.leftMs <= WARNING_MS;
  }

  belongsTo(person) {
    return this.isOpen && this.visitor.kind === "hand" && this.visitor.person === person;
  }

  beginByTouch() {
    if (this.step === "asleep") this.#begin({ kind: "touch" });
  }

  /** An awake person holds up a palm. `face` is their face's box, if it is in view. */
  greet(person, face) {
    const visitor = { kind: "hand", person, face };
    const isFree = this.step === "asleep" || (this.step === "choosing" && this.visitor.kind === "touch");
    if (isFree) return this.#begin(visitor);
    if (this.visitor?.kind !== "lost") return;
    if (!this.visitor.face || (face && overlaps(face, this.visitor.face))) this.#change({ visitor });
  }

  choose(drink) {
    if (this.isOpen) this.#change({ step: "adjusting", drink });
  }

  setExtra(extra, wanted) {
    if (this.step !== "adjusting") return;
    wanted ? this.extras.add(extra) : this.extras.delete(extra);
    this.#change({});
  }

  setHeat(heat) {
    if (this.step === "adjusting") this.#change({ heat: Math.min(Math.max(heat, HEAT.min), HEAT.max) });
  }

  place() {
    if (this.step === "adjusting") this.#change({ step: "done", visitor: null }, DONE_MS);
  }

  /** The visitor is still there. One whom the camera has lost can only have said so by touch. */
  keep() {
    if (this.isOpen) this.#change(this.visitor.kind === "lost" ? { visitor: { kind: "touch" } } : {});
  }

  /** The stream broke off, so the visitor may well be standing where they were. */
  loseSight() {
    if (this.step === "choosing") return this.end();
    this.#change({ visitor: { kind: "lost", face: this.visitor.face } }, WARNING_MS);
  }

  /** Follows the visitor's face through a frame, and ends the order of a lost one whose place stays empty. */
  see(faces, timeMs) {
    const { visitor } = this;
    if (visitor?.kind === "hand")
      visitor.face = faces.find(({ person }) => person === visitor.person)?.box ?? visitor.face;
    if (visitor?.kind !== "lost" || !visitor.face) return;
    const isThere = faces.some(({ box }) => overlaps(box, visitor.face));
    if (isThere || visitor.seenMs === undefined) visitor.seenMs = timeMs;
    if (timeMs - visitor.seenMs > GONE_MS) this.end();
  }

  /** Call this a few times a second. */
  tick() {
    if (this.leftMs <= 0) this.end();
    else if (this.isEnding) this.#onChange();
  }

  end() {
    this.#change({ step: "asleep", visitor: null, drink: null, extras: new Set(), heat: HEAT.usual }, Infinity);
  }

  #begin(visitor) {
    this.#change({ step: "choosing", visitor });
  }

  #change(fields, lastsMs = IDLE_MS + WARNING_MS) {
    Object.assign(this, fields);
    this.#endsMs = performance.now() + lastsMs;
    this.#onChange();
  }
}

function overlaps([x, y, width, height], [otherX, otherY, otherWidth, otherHeight]) {
  return x < otherX + otherWidth && otherX < x + width && y < otherY + otherHeight && otherY < y + height;
}
