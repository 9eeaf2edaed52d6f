const MAX_LETTERS = 22;
const FONT = "system-ui, sans-serif";
const MEASURED_SIZE = 100;
const HEIGHT = 1.5;
const [DOT, GAP] = [3, 4];
const MAX_AVOIDED_DOTS = 300;

/** @type {Map<string, {text: string, ems: number}>} */
const measured = new Map();
const ruler = Object.assign(new OffscreenCanvas(1, 1).getContext("2d"), { font: `${MEASURED_SIZE}px ${FONT}` });

/** A label stays readable where a thumbnail of this side would be tiny. */
const chooseSize = (side) => Math.max(10, Math.min(16, 8 + side / 14));

function shorten(label) {
  if (!measured.has(label)) {
    const letters = [...label.replaceAll("\n", " ")];
    const text = letters.length > MAX_LETTERS ? `${letters.slice(0, MAX_LETTERS - 1).join("").trimEnd()}…` : letters.join("");
    measured.set(label, { text, ems: ruler.measureText(text).width / MEASURED_SIZE });
  }
  return measured.get(label);
}

/** Its width and height, in place of a thumbnail of this side. */
const measureLabel = (label, side) => [shorten(label).ems + 0.6, HEIGHT].map((ems) => ems * chooseSize(side));

/**
 * Give each label a box beside its dot that covers no other label or dot. One that finds none appears on zooming in.
 * @param {{label: string, at: number[]}[]} marks @returns {(?number[])[]}
 */
export function placeLabels(marks, side, [width, height]) {
  const isInView = ([x, y]) => x >= 0 && y >= 0 && x <= width && y <= height;
  const dots = marks.map(({ at }) => at).filter(isInView);
  // In a crowd no box is free of dots, and checking them all would be slow.
  const taken = dots.length > MAX_AVOIDED_DOTS ? [] : dots.map(([x, y]) => [x - DOT, y - DOT, 2 * DOT, 2 * DOT]);
  const isFree = ([x, y, w, h]) =>
    isInView([x, y]) && isInView([x + w, y + h]) && !taken.some(([x2, y2, w2, h2]) => x < x2 + w2 && x2 < x + w && y < y2 + h2 && y2 < y + h);
  return marks.map(({ label, at: [x, y] }) => {
    const [w, h] = measureLabel(label, side);
    const across = Math.max(0, Math.min(width - w, x - w / 2));
    const corners = [[across, y - GAP - h], [across, y + GAP], [x + GAP, y - h / 2], [x - GAP - w, y - h / 2]];
    const box = isInView([x, y]) && corners.map((corner) => [...corner, w, h]).find(isFree);
    if (box) taken.push(box);
    return box || null;
  });
}

export function drawDot(context, [x, y], colour = "#2450b8") {
  Object.assign(context, { fillStyle: colour }).beginPath();
  context.arc(x, y, DOT, 0, 2 * Math.PI);
  context.fill();
}

export function drawLabel(context, label, [x, y, width, height]) {
  Object.assign(context, { fillStyle: "#fffe" }).fillRect(x, y, width, height);
  Object.assign(context, { fillStyle: "#1d2330", font: `${height / HEIGHT}px ${FONT}`, textAlign: "center", textBaseline: "middle" });
  // The isolate gives the text its own direction.
  context.fillText(`\u2068${shorten(label).text}\u2069`, x + width / 2, y + height / 2);
}

/** A label that ends at the origin, as beside an axis, cut to this length. */
export function drawTick(context, label, length, size) {
  Object.assign(context, { fillStyle: "#1d2330", font: `${size}px ${FONT}`, textAlign: "right", textBaseline: "middle" });
  let letters = [...shorten(label).text];
  while (letters.length > 2 && context.measureText(letters.join("")).width > length) letters = [...letters.slice(0, -2), "…"];
  context.fillText(`\u2068${letters.join("")}\u2069`, 0, 0);
}
