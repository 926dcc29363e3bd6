// Runs the footer that the examples share: the camera's button and preview, the token form, errors and warnings.

import { TOKEN_ADVICE, watchToken } from "../demo/token.js";
import { showWarnings } from "../demo/warnings.js";

export function runFooter(wire) {
  const find = (selector) => document.querySelector(`footer ${selector}`);
  const [button, form, video] = ["#start", "form", "video"].map(find);

  function showProblem(problem) {
    form.hidden = problem?.code !== "bad_token";
    find("#message").textContent = form.hidden ? (problem?.message ?? "") : TOKEN_ADVICE;
  }

  wire.on("error", showProblem);
  wire.on("state", (state) => {
    button.textContent = state === "stopped" ? "Start camera" : "Stop";
    if (["starting", "live", "stopped"].includes(state)) showProblem(null);
  });
  showWarnings(wire, find("#warning"));
  watchToken(form, (token) => {
    showProblem(null);
    wire.configure({ token });
  });
  button.onclick = () => {
    button.blur(); // so that Space goes to the page and does not press the button again
    if (wire.state === "stopped") wire.start({ video }).catch(showProblem);
    else wire.stop();
  };
}
