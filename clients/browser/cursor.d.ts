import type { GestureWire } from "./gesturewire.js";

/**
 * Turns on `pointer`, shows a cursor for each person, and sends the page the pointer, mouse and click events that a
 * mouse would. A pointer event's `twist` is the hand's turn since the pinch. Returns a function that removes the cursors.
 */
export function attachCursor(wire: GestureWire): () => void;
