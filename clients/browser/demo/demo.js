// Connects the page's controls and panels to the client library.

import { GestureWire } from "../gesturewire.js";
import { Cards } from "./cards.js";
import { Coach } from "./coach.js";
import { logGesture, showFigures } from "./panels.js";
import { drawHand } from "./skeleton.js";

const STATES = {
  starting: "Waiting for the camera",
  connecting: "Connecting",
  live: "Live",
  paused: "Paused",
  reconnecting: "Reconnecting",
};
const UNREACHABLE = "The server cannot be reached. Check that it is running; this page keeps trying.";
const THRESHOLD_STEP = 0.05;

const element = (id) => document.getElementById(id);
const video = element("video");
const wire = new GestureWire({ scores: true });
const cards = new Cards(element("gestures"), applySettings);
const coach = new Coach(video);
let detector;
let token;

function useToken(value) {
  showProblem(null);
  token = value || undefined;
  // In the fragment, which browsers send to no server.
  element("slides").hash = token ? new URLSearchParams({ token }) : "";
  wire.configure({ token });
  return loadModel();
}

async function loadModel() {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch("v1/models/default", { headers }).catch(() => null);
  if (response?.status === 401) {
    const message = "The token is missing or wrong. Open the link that the server printed, or enter its token.";
    return showProblem({ code: "bad_token", message });
  }
  if (!response?.ok)
    return showProblem({ message: "The server cannot be reached. Check that it is running, then reload." });
  const model = await response.json();
  detector = model.detector;
  cards.show(model.gestures);
  element("no-gestures").hidden = true;
}

function applySettings() {
  if (!detector) return;
  const shifted = (threshold) =>
    Math.min(Math.max(threshold - THRESHOLD_STEP * element("sensitivity").value, 0.1), 0.98);
  const thresholds = Object.fromEntries(
    Object.entries(detector.thresholds).map(([label, own]) => [label, shifted(own)]),
  );
  wire.configure({ threshold: shifted(detector.threshold), thresholds, gestures: cards.chosen() });
}

function showProblem(problem) {
  element("problem").hidden = !problem;
  element("problem-text").textContent = problem?.message ?? "";
  element("token-form").hidden = problem?.code !== "bad_token";
}

async function startCamera(deviceId) {
  showProblem(null);
  try {
    await wire.start({ video, camera: deviceId ? { deviceId: { exact: deviceId } } : {} });
  } catch (error) {
    return showProblem(error);
  }
  const settings = video.srcObject?.getVideoTracks()[0].getSettings();
  if (!settings) return;
  // Only the preview is mirrored, and only for a camera that faces its user. Frames go out as they are.
  element("picture").classList.toggle("mirrored", settings.facingMode !== "environment");
  const cameras = (await navigator.mediaDevices.enumerateDevices()).filter(({ kind }) => kind === "videoinput");
  const options = cameras.map(
    ({ label, deviceId }) => new Option(label, deviceId, false, deviceId === settings.deviceId),
  );
  element("cameras").replaceChildren(...options);
  element("cameras").hidden = cameras.length < 2;
}

async function startFile(file) {
  showProblem(null);
  wire.stop();
  element("picture").classList.remove("mirrored");
  URL.revokeObjectURL(video.src);
  video.src = URL.createObjectURL(file);
  try {
    await video.play();
  } catch {
    return showProblem({ message: `This browser cannot play ${file.name}. Choose an MP4 or WebM file.` });
  }
  await wire.start({ video });
}

wire.on("state", (state) => {
  element("stage").dataset.state = state;
  element("state").textContent = STATES[state] ?? "";
  element("start").textContent = state === "stopped" ? "Start camera" : "Stop";
  if (state === "stopped") video.pause();
  if (state === "live") showProblem(null);
  if (state === "live" && !detector) loadModel();
  if (state === "reconnecting" && element("problem").hidden) showProblem({ message: UNREACHABLE });
  coach.restart();
  cards.showScores({});
  drawHand(element("hand"), video, []);
  refresh();
});
wire.on("error", showProblem);
wire.on("ack", (ack) => {
  coach.note(ack);
  if (ack.status !== "processed") return;
  cards.showScores(ack.scores);
  drawHand(element("hand"), video, ack.landmarks);
});
wire.on("gesture", (gesture) => {
  cards.highlight(gesture.label);
  logGesture(gesture);
});

function refresh() {
  const live = wire.state === "live";
  showFigures(live ? coach.figures() : null);
  const advice = live ? coach.advice() : "";
  if (element("hint").textContent !== advice) element("hint").textContent = advice; // or it is read aloud again
}

element("start").onclick = () => (wire.state === "stopped" ? startCamera(element("cameras").value) : wire.stop());
element("cameras").onchange = ({ target }) => startCamera(target.value);
element("choose-file").onclick = () => element("file").click();
element("file").onchange = ({ target }) => {
  if (target.files[0]) startFile(target.files[0]);
  target.value = "";
};
element("sensitivity").onchange = applySettings;
element("token-form").onsubmit = (event) => {
  event.preventDefault();
  useToken(element("token").value.trim());
};
const useTokenInLink = () => useToken(new URLSearchParams(location.hash.slice(1)).get("token"));
addEventListener("hashchange", useTokenInLink);
useTokenInLink();
setInterval(refresh, 500);
