const MAX_LETTERS = 22;
const FONT = "system-ui, sans-serif";
const MEASURED_SIZE = 100;

/** @type {Map<string, {text: string, ems: number}>} */
const measured = new Map();
const ruler = Object.assign(new OffscreenCanvas(1, 1).getContext("2d"), { font: `${MEASURED_SIZE}px ${FONT}` });

/** A label stays readable where a thumbnail of this side would be tiny. */
const chooseSize = (side) => Math.max(10, Math.min(18, 8 + side / 10));

function shorten(label) {
  if (!measured.has(label)) {
    const letters = [...label.replaceAll("\n", " ")];
    const text = letters.length > MAX_LETTERS ? `${letters.slice(0, MAX_LETTERS - 1).join("").trimEnd()}…` : letters.join("");
    measured.set(label, { text, ems: ruler.measureText(text).width / MEASURED_SIZE });
  }
  return measured.get(label);
}

/** Its width and height, in place of a thumbnail of this side. */
export const measureLabel = (label, side) => [shorten(label).ems + 0.6, 1.5].map((ems) => ems * chooseSize(side));

/** Return the box that it fills. */
export function drawLabel(context, label, x, y, side) {
  const [width, height] = measureLabel(label, side);
  const box = [x - width / 2, y - height / 2, width, height];
  Object.assign(context, { fillStyle: "#fffe" }).fillRect(...box);
  Object.assign(context, { fillStyle: "#1d2330", font: `${chooseSize(side)}px ${FONT}`, textAlign: "center", textBaseline: "middle" });
  // The isolate gives the text its own direction.
  context.fillText(`\u2068${shorten(label).text}\u2069`, x, y);
  return box;
}
