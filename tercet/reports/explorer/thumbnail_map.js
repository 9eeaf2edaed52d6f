/* global d3 */
import { drawDot, drawLabel, placeLabels } from "./labels.js";
import { drawRegion } from "./regions.js";
import { drawThumbnail, loadThumbnails } from "./thumbnails.js";
import { ZoomCanvas } from "./zoom_canvas.js";

const MAX_ZOOM = 60;
const MAX_SIDE = 160;
const MAX_HOVER_LETTERS = 120;
const MAX_LANES = 8;
const LANES_PER_WIDTH = 13;

/** @typedef {{index: number, name: string, url: string, label?: string, x: number, y: number, colour?: string, symbol?: string, isPredicted?: boolean}} Point */

/** Thumbnails at their map positions, or labels for items that have none. */
export class ThumbnailMap {
  #canvas;
  #label;
  /** @type {Point[]} */
  #points = [];
  #extent;
  #isLine = false;
  /** @type {Map<Point, ?number[]>} Where each label was last drawn. */
  #labelBoxes = new Map();
  #hovered = null;
  #picked = [];
  #region = null;

  /** @param {HTMLElement} frame @param {(index: number | null) => void} onPick */
  constructor(frame, onPick) {
    this.#canvas = new ZoomCanvas(frame, (context) => this.#draw(context));
    this.#label = frame.querySelector(".map-label");
    this.#canvas.zoom.scaleExtent([0.5, MAX_ZOOM]);
    this.#canvas.selection
      .on("pointermove", (event) => this.#hover(this.#findPoint(d3.pointer(event))))
      .on("pointerleave", () => this.#hover(null))
      .on("click", (event) => onPick(this.#findPoint(d3.pointer(event))?.index ?? null));
  }

  /** @returns {{k: number, x: number, y: number}} */
  get zoom() {
    return { ...this.#canvas.transform };
  }

  set zoom({ k, x, y }) {
    this.#canvas.selection.call(this.#canvas.zoom.transform, d3.zoomIdentity.translate(x, y).scale(k));
  }

  /** @param {Point[]} points @param {boolean} isLine Whether the map has one dimension. */
  show(points, isLine) {
    this.#points = isLine ? spreadOverLanes(points) : points;
    this.#isLine = isLine;
    this.#extent = ["x", "y"].map((axis) => d3.extent(this.#points, (point) => point[axis]));
    if (isLine) this.#extent[1][0] = 0;
    this.#hover(null);
    loadThumbnails(points.filter(({ label }) => !label).map(({ url }) => url), this.#redraw);
    this.#redraw();
  }

  /**
   * Light up an item, then its neighbours, and bring it into view.
   * @param {number[]} indices @param {?import("./regions.js").Ellipse} region The first one's.
   */
  pick(indices, region) {
    this.#picked = indices;
    this.#region = region;
    const point = this.#points.find(({ index }) => index === indices[0]);
    if (point) {
      const place = this.#makeLayout().place(point);
      const isInView = place.every((value, axis) => value > 0 && value < this.#canvas.size[axis]);
      if (!isInView) this.#canvas.selection.call(this.#canvas.zoom.translateTo, ...this.#canvas.transform.invert(place));
    }
    this.#redraw();
  }

  #redraw = () => this.#canvas.requestDraw();

  /** Both axes get one scale, since distances are what the map says. */
  #makeLayout() {
    const [width, height] = this.#canvas.size;
    const [[left, right], [bottom, top]] = this.#extent;
    const transform = this.#canvas.transform;
    const side = Math.max(10, Math.min(72, 0.5 * Math.sqrt((width * height) / this.#points.length)));
    const scale = Math.min((width - side - 24) / (right - left || 1e-9), (height - side - 56) / (top - bottom || 1e-9));
    return {
      // Thumbnails grow more slowly than the gaps between them, so zooming pulls a pile apart.
      side: Math.min(MAX_SIDE, side * Math.sqrt(transform.k)),
      scale: scale * transform.k,
      place: ({ x, y }) =>
        transform.apply([width / 2 + scale * (x - (left + right) / 2), height / 2 - 12 - scale * (y - (bottom + top) / 2)]),
    };
  }

  #draw(context) {
    if (!this.#points.length) return;
    const { side, scale, place } = this.#makeLayout();
    const [width, height] = this.#canvas.size;
    const drawPoint = (point, size, colour = point.colour) => {
      const [x, y] = place(point);
      if (x < -size || y < -size || x > width + size || y > height + size) return;
      if (point.label) drawDot(context, [x, y], colour);
      const box = point.label ? this.#labelBoxes.get(point) : drawThumbnail(context, point.url, x, y, size);
      if (!box) return;
      if (point.label) drawLabel(context, point.label, box);
      Object.assign(context, { strokeStyle: colour ?? "#0003", lineWidth: colour ? Math.min(point.label ? 2 : 4, size / 7) : 1 });
      if (point.isPredicted) drawDashedFrame(context, box, colour);
      else if (colour || size >= 20) context.strokeRect(...box);
      if (point.symbol) drawSymbol(context, box, point);
    };
    const picked = this.#picked.map((index) => this.#points.find((point) => point.index === index)).filter(Boolean);
    // The picked ones choose first. Hovering moves no label, since it would flee the pointer.
    const labelled = [...new Set([...picked, ...this.#points])].filter(({ label }) => label);
    const boxes = placeLabels(labelled.map((point) => ({ label: point.label, at: place(point) })), side, [width, height]);
    this.#labelBoxes = new Map(d3.zip(labelled, boxes));
    if (this.#isLine) drawStems(context, this.#points, place, width);
    context.globalAlpha = picked.length ? 0.25 : 1;
    for (const point of this.#points) drawPoint(point, side);
    context.globalAlpha = 1;
    for (const point of picked.slice(1)) drawPoint(point, Math.max(side, 28));
    if (picked.length) drawPoint(picked[0], Math.max(1.3 * side, 44), "#d55e00");
    if (picked.length && this.#region) drawRegion(context, place(picked[0]), this.#region, scale);
    if (this.#hovered) drawPoint(this.#hovered, Math.max(1.1 * side, 110));
  }

  #findPoint([x, y]) {
    if (!this.#points.length) return null;
    const { side, place } = this.#makeLayout();
    const gap = (point) => {
      const [pointX, pointY] = place(point);
      const [left, top, width, height] = this.#labelBoxes.get(point) ?? [];
      const isOnLabel = x >= left && x <= left + width && y >= top && y <= top + height;
      return isOnLabel ? 0 : Math.max(Math.abs(pointX - x), Math.abs(pointY - y));
    };
    const nearest = d3.least(this.#points, gap);
    return gap(nearest) <= side / 2 ? nearest : null;
  }

  #hover(point) {
    if (point === this.#hovered) return;
    this.#hovered = point;
    Object.assign(this.#label, { hidden: !point, textContent: point ? describe(point) : "" });
    this.#redraw();
  }
}

function describe({ name, label, isPredicted }) {
  const named = label && !name.startsWith(label.slice(0, 20)) ? `${name}: ${label.slice(0, MAX_HOVER_LETTERS)}` : name;
  return isPredicted ? `${named} (predicted)` : named;
}

/** On one line the items would cover each other, so those next in order stand at different heights. */
function spreadOverLanes(points) {
  const nLanes = Math.min(MAX_LANES, Math.ceil(points.length / 4));
  const [left, right] = d3.extent(points, ({ x }) => x);
  return d3.sort(points, ({ x }) => x).map((point, rank) => ({ ...point, y: ((1 + (rank % nLanes)) * (right - left)) / LANES_PER_WIDTH }));
}

/** On white, so that it shows against a dark image too. */
function drawDashedFrame(context, box, colour = "#000") {
  Object.assign(context, { strokeStyle: "#fff", lineWidth: 2 });
  context.strokeRect(...box);
  context.strokeStyle = colour;
  context.setLineDash([4, 3]);
  context.strokeRect(...box);
  context.setLineDash([]);
}

/** With many categories, colours alone are too alike. */
function drawSymbol(context, [x, y], { symbol, colour }) {
  Object.assign(context, { font: "15px sans-serif", textAlign: "center", textBaseline: "middle", strokeStyle: "#fff", lineWidth: 3, fillStyle: colour });
  context.strokeText(symbol, x, y);
  context.fillText(symbol, x, y);
}

function drawStems(context, points, place, width) {
  const [, ground] = place({ x: 0, y: 0 });
  Object.assign(context, { strokeStyle: "#c4c8d0", lineWidth: 1 });
  context.beginPath();
  context.moveTo(0, ground);
  context.lineTo(width, ground);
  for (const [x, y] of points.map(place)) {
    context.moveTo(x, y);
    context.lineTo(x, ground);
  }
  context.stroke();
}
