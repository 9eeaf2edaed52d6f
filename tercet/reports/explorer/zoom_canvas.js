/* global d3 */
import { onSchemeChange } from "./palette.js";

const KEY_STEP = 60;
const ZOOM_STEP = 2 ** (2 / 3);
const KEY_ZOOMS = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP };
// In doublings. With Ctrl, d3 expects a touchpad's small steps, and a mouse's notch would zoom fourfold.
const LARGEST_WHEEL_STEP = 1 / 3;
const KEY_MOVES = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** A canvas that zooms by pinch, Ctrl and wheel, buttons and keys, and redraws at most once a frame. */
export class ZoomCanvas {
  zoom = d3.zoom();
  #draw;
  #isDrawDue = false;

  /** @param {HTMLElement} frame @param {(context: CanvasRenderingContext2D) => void} draw */
  constructor(frame, draw) {
    this.element = frame.querySelector("canvas");
    const [constrain, wheelDelta] = [this.zoom.constrain(), this.zoom.wheelDelta()];
    this.zoom
      .filter((event) => this.#isForCanvas(event))
      .constrain((transform, frame) => constrain(transform, frame, frame))
      .wheelDelta((event) => Math.max(-LARGEST_WHEEL_STEP, Math.min(LARGEST_WHEEL_STEP, wheelDelta(event))))
      .on("zoom", ({ transform }) => {
        this.element.classList.toggle("is-zoomed", transform.k > 1.001);
        this.requestDraw();
      });
    this.selection = d3.select(this.element).call(this.zoom);
    this.#draw = draw;
    const press = (name, ...action) =>
      frame.querySelector(`[data-zoom="${name}"]`).addEventListener("click", () => this.selection.call(...action));
    press("in", this.zoom.scaleBy, ZOOM_STEP);
    press("out", this.zoom.scaleBy, 1 / ZOOM_STEP);
    press("fit", this.zoom.transform, d3.zoomIdentity);
    this.selection.on("keydown", (event) => this.#pressKey(event));
    onSchemeChange(() => this.requestDraw());
    new ResizeObserver(() => this.requestDraw()).observe(this.element);
  }

  get transform() {
    return d3.zoomTransform(this.element);
  }

  get size() {
    return [this.element.clientWidth, this.element.clientHeight];
  }

  requestDraw() {
    if (!this.#isDrawDue) requestAnimationFrame(() => this.#redraw());
    this.#isDrawDue = true;
  }

  #redraw() {
    this.#isDrawDue = false;
    const [width, height] = this.size.map((length) => Math.round(length * devicePixelRatio));
    if (!width) return;
    if (this.element.width !== width || this.element.height !== height) Object.assign(this.element, { width, height });
    const context = this.element.getContext("2d");
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, ...this.size);
    this.#draw(context);
  }

  get #isZoomed() {
    return this.element.classList.contains("is-zoomed");
  }

  /** The wheel scrolls the page. So does one finger, until there is something to pan. */
  #isForCanvas(event) {
    if (event.type === "wheel") return event.ctrlKey || event.metaKey;
    if (event.type === "touchstart") return event.touches.length > 1 || this.#isZoomed;
    return !event.button && !event.ctrlKey;
  }

  #pressKey(event) {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    if (KEY_ZOOMS[event.key]) this.selection.call(this.zoom.scaleBy, KEY_ZOOMS[event.key]);
    const move = KEY_MOVES[event.key];
    if (!move || !this.#isZoomed) return;
    event.preventDefault();
    this.selection.call(this.zoom.translateBy, ...move.map((step) => (step * KEY_STEP) / this.transform.k));
  }
}
