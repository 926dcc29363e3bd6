// Draws the tracked hand over the preview.

const BONES = [
  [0, 1, 2, 3, 4],
  [0, 5, 6, 7, 8],
  [9, 10, 11, 12],
  [13, 14, 15, 16],
  [0, 17, 18, 19, 20],
  [5, 9, 13, 17],
];
const HEIGHT = 720;

export function drawHand(canvas, video, landmarks) {
  // The video's own shape, so that CSS fits both to the stage alike. Setting it also clears the canvas.
  canvas.height = HEIGHT;
  canvas.width = (HEIGHT * video.videoWidth) / video.videoHeight || HEIGHT;
  if (!landmarks.length) return;
  const points = landmarks.map(([x, y]) => [x * canvas.width, y * canvas.height]);
  const pen = Object.assign(canvas.getContext("2d"), { strokeStyle: "#4fd1c5", fillStyle: "#fff", lineWidth: 4 });
  for (const [first, ...rest] of BONES) {
    pen.moveTo(...points[first]);
    rest.forEach((joint) => pen.lineTo(...points[joint]));
  }
  pen.stroke();
  for (const point of points) {
    pen.beginPath();
    pen.arc(...point, 4.5, 0, 2 * Math.PI);
    pen.fill();
  }
}
