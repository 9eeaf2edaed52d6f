/* global d3 */
import { doOverlap } from "./board.js";
import { MapLayout } from "./layout.js";
import { drawScene } from "./scene.js";
import { loadThumbnails, measureShape } from "./thumbnails.js";
import { ZoomCanvas } from "./zoom_canvas.js";

const MAX_HOVER_LETTERS = 120;
const MAX_LANES = 8;
const LANES_PER_WIDTH = 20;
// How far from a dot a press still chooses it.
const DOT_REACH = 14;
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * @typedef {object} Point
 * @property {number} id
 * @property {number} index
 * @property {string} name
 * @property {string} url
 * @property {string} [label] It is drawn in place of a thumbnail.
 * @property {number} x
 * @property {number} y
 * @property {string} [colour]
 * @property {string} [symbol]
 * @property {boolean} [isPredicted]
 */

/** A map to look at and to choose from, by pointer or keys. */
export class ThumbnailMap {
  #frame;
  #canvas;
  #onPick;
  /** @type {Point[]} */
  #points = [];
  #isLine = false;
  #layout;
  /** What the layout was made for. */
  #layoutKey = "";
  /** @type {import("./scene.js").Mark[]} As they were last drawn. */
  #marks = [];
  #hovered = null;
  /** @type {Point[]} */
  #picked = [];
  #region = null;

  /** @param {HTMLElement} frame @param {(index: number | null) => void} onPick */
  constructor(frame, onPick) {
    this.#frame = frame;
    this.#onPick = onPick;
    this.#canvas = new ZoomCanvas(frame, (context) => this.#draw(context));
    this.#canvas.element.addEventListener("keydown", (event) => this.#press(event), { capture: true });
    this.#canvas.selection
      .on("pointermove", (event) => this.#hover(event.pointerType === "touch" || event.buttons ? null : this.#findPoint(d3.pointer(event))))
      .on("pointerleave", () => this.#hover(null))
      .on("click", (event) => onPick(this.#findPoint(d3.pointer(event))?.index ?? null));
  }

  /** @returns {{k: number, x: number, y: number}} */
  get zoom() {
    return { ...this.#canvas.transform };
  }

  set zoom({ k, x, y }) {
    this.#canvas.selection.call(this.#canvas.zoom.transform, d3.zoomIdentity.translate(x, y).scale(Math.max(1, k)));
  }

  /** @param {Point[]} points @param {boolean} isLine Whether the map has one dimension. */
  show(points, isLine) {
    this.#points = isLine ? spreadOverLanes(points) : points;
    this.#isLine = isLine;
    this.#layoutKey = "";
    this.#canvas.zoom.scaleExtent([1, Math.max(16, 4 * Math.sqrt(points.length))]);
    this.#hover(null);
    this.#redraw();
  }

  /**
   * Light up an item, then its neighbours. One that is newly chosen is brought into view.
   * @param {number[]} indices @param {?import("./regions.js").Ellipse} region The first one's.
   */
  pick(indices, region) {
    const earlier = this.#picked[0];
    this.#picked = indices.map((index) => this.#points.find((point) => point.index === index)).filter(Boolean);
    this.#region = region;
    const [point] = this.#picked;
    if (point && point.id !== earlier?.id && this.#updateLayout()) {
      const { x, y } = this.#layout.homes.get(point);
      const isInView = this.#canvas.transform.apply([x, y]).every((value, axis) => value > 0 && value < this.#canvas.size[axis]);
      if (!isInView) this.#canvas.selection.call(this.#canvas.zoom.translateTo, x, y);
    }
    this.#redraw();
  }

  #redraw = () => this.#canvas.requestDraw();

  /** Whether there is one yet. It needs a visible canvas and the shape of the thumbnails. */
  #updateLayout() {
    const size = this.#canvas.size;
    if (!this.#points.length || !size[0]) return false;
    if (this.#layoutKey === size.join()) return true;
    const shape = measureShape(this.#points.filter(({ label }) => !label).map(({ url }) => url), this.#redraw);
    if (shape === null) return false;
    const extent = ["x", "y"].map((axis) => d3.extent(this.#points, (point) => point[axis]));
    if (this.#isLine) extent[1][0] = 0;
    const obstacles = [...this.#frame.querySelectorAll(".map-tools, .map-axis:not([hidden])")].map(measureElement);
    this.#layout = new MapLayout(this.#points, { size, shape, obstacles, extent }, this.#layout);
    this.#layoutKey = size.join();
    return true;
  }

  #draw(context) {
    if (!this.#updateLayout()) return;
    const [layout, { k, x, y }, [width, height]] = [this.#layout, this.#canvas.transform, this.#canvas.size];
    const level = layout.arrange(k, this.#picked);
    const view = { x: width / 2, y: height / 2, w: width, h: height };
    this.#marks = [];
    for (const [point, home] of layout.homes) {
      const [mark, box] = [{ point, x: x + k * home.x, y: y + k * home.y }, level.boxes.get(point)];
      if (box) {
        const [w, h] = layout.measure(point, k);
        mark.box = { x: x + (k / level.zoom) * box.x, y: y + (k / level.zoom) * box.y, w, h };
      }
      const isInView = (mark.x > 0 && mark.x < width && mark.y > 0 && mark.y < height) || (box && doOverlap(mark.box, view));
      if (isInView || this.#picked.includes(point)) this.#marks.push(mark);
    }
    loadThumbnails(this.#marks.filter(({ point, box }) => box && !point.label).map(({ point }) => point.url), this.#redraw);
    const picked = this.#picked.map((point) => this.#findMark(point));
    const ground = this.#isLine ? y + k * layout.ground : null;
    drawScene(context, { marks: this.#marks, picked, hovered: this.#findMark(this.#hovered), region: this.#region, scale: k * layout.scale, ground });
    this.#frame.querySelector("[data-selection-hint]").hidden = layout.arrange(1, []).boxes.size === this.#points.length;
    if (picked.length) this.#moveDetailsAside(picked[0]);
  }

  /** They lie over the map's edge, and change sides only if they would hide the chosen item. */
  #moveDetailsAside({ x, y, box }) {
    const details = this.#frame.querySelector(".map-details");
    const covered = measureElement(details);
    if (![box, { x, y, w: 0, h: 0 }].some((part) => part && doOverlap(part, covered))) return;
    details.classList.toggle("at-left", x > this.#canvas.size[0] / 2);
  }

  #findMark(point) {
    return point ? this.#marks.find((mark) => mark.point === point) : undefined;
  }

  #findPoint([x, y]) {
    const pressed = this.#marks.find(({ box }) => box && doOverlap(box, { x, y, w: 0, h: 0 }));
    if (pressed) return pressed.point;
    const gap = (mark) => Math.hypot(mark.x - x, mark.y - y);
    const nearest = d3.least(this.#marks, gap);
    return nearest && gap(nearest) <= DOT_REACH ? nearest.point : null;
  }

  /** Enter chooses the item in the middle, and the arrows then go from item to item. Otherwise they move the map. */
  #press(event) {
    const locate = (mark) => mark.box ?? mark;
    const [from, direction] = [this.#findMark(this.#picked[0]), DIRECTIONS[event.key]];
    let next;
    if (event.key === "Enter" && !from) {
      const [width, height] = this.#canvas.size;
      next = d3.least(this.#marks, (mark) => Math.hypot(locate(mark).x - width / 2, locate(mark).y - height / 2));
    } else if (from && direction) {
      next = d3.least(this.#marks, (mark) => measureDetour(locate(from), locate(mark), direction));
    }
    if (!next) return;
    event.preventDefault();
    this.#onPick(next.point.index);
  }

  #hover(point) {
    if (point === this.#hovered) return;
    this.#hovered = point;
    this.#canvas.element.classList.toggle("is-pointing", Boolean(point));
    const label = Object.assign(this.#frame.querySelector(".map-label"), { hidden: !point, textContent: point ? describe(point) : "" });
    if (point && !point.label) label.prepend(Object.assign(new Image(), { src: point.url, alt: "" }));
    this.#redraw();
  }
}

function measureElement({ offsetLeft, offsetTop, offsetWidth: w, offsetHeight: h }) {
  return { x: offsetLeft + w / 2, y: offsetTop + h / 2, w, h };
}

/** How far a step is, where straying from the direction counts double. NaN for a step that does not go that way. */
function measureDetour(from, to, [across, down]) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const ahead = dx * across + dy * down;
  return ahead > 1 ? ahead + 2 * Math.abs(dx * down - dy * across) : NaN;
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
