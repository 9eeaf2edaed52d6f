import { readPalette } from "./palette.js";

const MAX_LETTERS = 22;
const FONT = "system-ui, sans-serif";
const MEASURED_SIZE = 100;
const HEIGHT = 1.35;

/** @type {Map<string, {text: string, ems: number}>} */
const measured = new Map();
const ruler = Object.assign(new OffscreenCanvas(1, 1).getContext("2d"), { font: `${MEASURED_SIZE}px ${FONT}` });

function shorten(label) {
  if (!measured.has(label)) {
    const letters = [...label.replaceAll("\n", " ")];
    const text = letters.length > MAX_LETTERS ? `${letters.slice(0, MAX_LETTERS - 1).join("").trimEnd()}…` : letters.join("");
    measured.set(label, { text, ems: ruler.measureText(text).width / MEASURED_SIZE });
  }
  return measured.get(label);
}

/** Its width and height in a font of this size. */
export function measureLabel(label, size) {
  return [(shorten(label).ems + 0.5) * size, HEIGHT * size];
}

/** @param {import("./board.js").Box} box */
export function drawLabel(context, label, { x, y, w, h }, { ink, paper }) {
  Object.assign(context, { fillStyle: paper }).fillRect(x - w / 2, y - h / 2, w, h);
  Object.assign(context, { fillStyle: ink, font: `${(h / HEIGHT).toFixed(1)}px ${FONT}`, textAlign: "center", textBaseline: "middle" });
  // The isolate gives the text its own direction.
  context.fillText(`\u2068${shorten(label).text}\u2069`, x, y + 0.5, w);
}

/** A label that ends at the origin, as beside an axis, cut to this length. */
export function drawTick(context, label, length, size) {
  Object.assign(context, { fillStyle: readPalette().ink, font: `${size}px ${FONT}`, textAlign: "right", textBaseline: "middle" });
  let letters = [...shorten(label).text];
  while (letters.length > 2 && context.measureText(letters.join("")).width > length) letters = [...letters.slice(0, -2), "…"];
  context.fillText(`\u2068${letters.join("")}\u2069`, 0, 0);
}
