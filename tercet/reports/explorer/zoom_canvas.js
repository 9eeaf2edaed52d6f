/* global d3 */
const KEY_STEP = 60;
const KEY_MOVES = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** A canvas that zooms by wheel, touch, buttons and keys, and redraws at most once a frame. */
export class ZoomCanvas {
  zoom = d3.zoom().on("zoom", () => this.requestDraw());
  #draw;
  #isDrawDue = false;

  /** @param {HTMLElement} frame @param {(context: CanvasRenderingContext2D) => void} draw */
  constructor(frame, draw) {
    this.element = frame.querySelector("canvas");
    this.selection = d3.select(this.element).call(this.zoom);
    this.#draw = draw;
    const press = (name, ...action) =>
      frame.querySelector(`[data-zoom="${name}"]`).addEventListener("click", () => this.selection.call(...action));
    press("in", this.zoom.scaleBy, 1.6);
    press("out", this.zoom.scaleBy, 1 / 1.6);
    press("fit", this.zoom.transform, d3.zoomIdentity);
    this.selection.on("keydown", (event) => this.#pan(event));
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

  #pan(event) {
    const move = KEY_MOVES[event.key];
    if (!move) return;
    event.preventDefault();
    this.selection.call(this.zoom.translateBy, ...move.map((step) => (step * KEY_STEP) / this.transform.k));
  }
}
