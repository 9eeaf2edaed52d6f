/* global d3 */
import { drawLabel } from "./labels.js";
import { readPalette } from "./palette.js";
import { drawRegion } from "./regions.js";
import { drawThumbnail } from "./thumbnails.js";

const FADED = 0.22;
// So many round dots would slow every frame, and are too small to look round.
const MAX_ROUND_DOTS = 1_000;
// A label this near to its dot needs no line.
const SHORTEST_LINE = 7;

/** @typedef {import("./board.js").Box} Box */
/** @typedef {{point: import("./thumbnail_map.js").Point, x: number, y: number, box?: Box}} Mark In the canvas's pixels. */

/**
 * One frame of a map.
 * @param {{marks: Mark[], picked: Mark[], hovered?: Mark, region: ?object, scale: number, ground: ?number}} scene
 */
export function drawScene(context, { marks, picked, hovered, region, scale, ground }) {
  const palette = readPalette();
  if (ground !== null) drawStems(context, marks, picked[0], ground, palette);
  context.globalAlpha = picked.length ? FADED : 1;
  drawMarks(context, marks.filter((mark) => !picked.includes(mark)), palette);
  context.globalAlpha = 1;
  drawMarks(context, picked, palette);
  if (hovered) drawMarks(context, [hovered], palette);
  if (hovered) drawEmphasis(context, hovered, palette, 1);
  if (!picked.length) return;
  if (region) drawRegion(context, { x: picked[0].x, y: ground ?? picked[0].y }, region, scale, palette);
  drawEmphasis(context, picked[0], palette, 2.5);
}

function drawMarks(context, marks, palette) {
  const boxed = marks.filter(({ box }) => box);
  const [labelled, pictured] = [boxed.filter(({ point }) => point.label), boxed.filter(({ point }) => !point.label)];
  const moved = pictured.filter((mark) => measureLine(mark) > 0);
  const radius = Math.max(1.2, Math.min(3, 70 / Math.sqrt(marks.length)));
  drawDots(context, marks.filter(({ box }) => !box), radius, palette);
  drawLines(context, labelled.filter((mark) => measureLine(mark) > SHORTEST_LINE), palette.quiet, 0.75);
  for (const mark of boxed) drawBox(context, mark, palette);
  drawLines(context, moved, palette.quiet, 0.75);
  drawDots(context, moved, 2.25, palette, true);
  drawDots(context, labelled, radius, palette);
}

function drawBox(context, { point, box }, palette) {
  if (point.label) drawLabel(context, point.label, box, palette);
  const filled = point.label ? box : drawThumbnail(context, point.url, box.x, box.y, box.w, box.h);
  // A label's dot has its colour.
  const colour = point.label ? undefined : point.colour;
  if (point.isPredicted) {
    // On the paper's colour, so that it shows against any image.
    drawFrame(context, filled, palette.paper, 2);
    context.setLineDash([4, 3]);
    drawFrame(context, filled, colour ?? palette.ink, 2);
    context.setLineDash([]);
  } else if (colour) drawFrame(context, filled, colour, box.h < 32 ? 2 : 2.5);
  else if (!point.label) drawFrame(context, filled, palette.line, 1);
  if (point.symbol && !point.label) drawSymbol(context, filled.x - filled.w / 2 + 5, filled.y - filled.h / 2 + 5, point, palette);
}

/** Inside the box, or outside it by `outset`. */
function drawFrame(context, { x, y, w, h }, strokeStyle, lineWidth, outset = 0) {
  const [width, height] = [w, h].map((length) => length - lineWidth + 2 * outset);
  Object.assign(context, { strokeStyle, lineWidth }).strokeRect(x - width / 2, y - height / 2, width, height);
}

/** A second frame and a ring, since any colour alone could be taken for a category's. */
function drawEmphasis(context, mark, palette, weight) {
  if (mark.box) {
    drawFrame(context, mark.box, palette.paper, 1.5, 1.5);
    drawFrame(context, mark.box, palette.ink, weight, 1.5 + weight);
    drawLines(context, [mark], palette.ink, 1.5);
  }
  drawDots(context, [mark], 3, palette, true);
  context.beginPath();
  context.arc(mark.x, mark.y, 5, 0, 2 * Math.PI);
  Object.assign(context, { strokeStyle: palette.ink, lineWidth: 1.5 }).stroke();
}

/** The point of a mark's box that is nearest to its true place. */
function findEdge({ x, y, box }) {
  const clamp = (value, middle, length) => Math.max(middle - length / 2, Math.min(middle + length / 2, value));
  return [clamp(x, box.x, box.w), clamp(y, box.y, box.h)];
}

function measureLine(mark) {
  const [x, y] = findEdge(mark);
  return Math.hypot(x - mark.x, y - mark.y);
}

function drawLines(context, marks, strokeStyle, lineWidth) {
  context.beginPath();
  for (const mark of marks) {
    context.moveTo(mark.x, mark.y);
    context.lineTo(...findEdge(mark));
  }
  Object.assign(context, { strokeStyle, lineWidth }).stroke();
}

function drawDots(context, marks, radius, palette, hasRim = false) {
  const isRound = marks.length <= MAX_ROUND_DOTS;
  for (const [colour, alike] of d3.group(marks, ({ point }) => point.colour ?? palette.accent)) {
    Object.assign(context, { fillStyle: colour, strokeStyle: palette.paper, lineWidth: 1.5 });
    for (const { x, y, point } of alike) {
      if (!isRound) context.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
      else if (point.symbol && !hasRim) drawSymbol(context, x, y, point, palette);
      else {
        context.beginPath();
        context.arc(x, y, radius, 0, 2 * Math.PI);
        if (hasRim) context.stroke();
        context.fill();
      }
    }
  }
}

/** With many categories, colours alone are too alike. */
function drawSymbol(context, x, y, { symbol, colour }, { paper }) {
  Object.assign(context, { font: "12px sans-serif", textAlign: "center", textBaseline: "middle", strokeStyle: paper, lineWidth: 2, fillStyle: colour });
  context.strokeText(symbol, x, y);
  context.fillText(symbol, x, y);
}

function drawStems(context, marks, chosen, ground, { line, quiet }) {
  Object.assign(context, { fillStyle: line });
  for (const { x, y, box } of marks) if (box) context.fillRect(x - 0.5, y, 1, ground - y);
  Object.assign(context, { fillStyle: quiet }).fillRect(0, ground, context.canvas.clientWidth, 1);
  if (chosen) context.fillRect(chosen.x - 0.5, chosen.y, 1, ground - chosen.y);
}
