// Shows the client's latest warning as text, for the demo and the slide deck.

// The server repeats a warning at most every 10 s, so one that is twice as old has probably passed.
const SHOWN_MS = 20_000;

export function showWarnings(wire, element) {
  let expiry;
  const show = (text) => {
    clearTimeout(expiry);
    element.textContent = text;
  };
  wire.on("state", () => show(""));
  wire.on("warning", ({ message }) => {
    show(message);
    // The reason for a pause stays for as long as the pause does.
    if (wire.state !== "paused") expiry = setTimeout(show, SHOWN_MS, "");
  });
}
