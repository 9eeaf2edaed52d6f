import { byId, config, say, setText } from "../config.js";
import { isKeyTaken } from "../focus.js";
import { Storage } from "../storage.js";
import { layOut } from "./arena_layout.js";

const RATIO = config.medium === "text" ? 2.8 : 1;
const LARGEST_PX = config.presentation.max_item_size ?? 140;
/** A tapped item grows to this height, so that it can be seen on a phone. */
const ENLARGED_PX = 110 / RATIO;
/** A press that moves less is a tap. */
const DRAG_PX = 6;
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
/** In radii of the circle. Shift gives the finer one. */
const KEY_STEP = 0.1;
const FINE_STEP = 0.025;

/** @typedef {?[number, number]} Point In the unit circle with y upwards, or null for an item that waits outside. */

/** Items that are dragged, tapped or moved by keys into a circle. */
export default class Arena {
  #stage = byId("stage");
  #circle = Object.assign(document.createElement("div"), { className: "circle" });
  #tiles = [...document.querySelectorAll(".tile")];
  #storage = new Storage(`tercet/arrangement/${config.slug}/`);
  /** @type {Point[]} */
  #points = [];
  /** For each move, the item and where it was before. @type {[number, Point][]} */
  #history = [];
  #selected = null;
  #press = null;
  #layout;
  #view;

  static passes({ positions }, { lowest: odd }) {
    const [first, second] = positions.filter((_, item) => item !== odd);
    const measure = ([x, y], [otherX, otherY]) => Math.hypot(x - otherX, y - otherY);
    return measure(first, second) < Math.min(measure(first, positions[odd]), measure(second, positions[odd]));
  }

  /** @param {import("../trial_view.js").TrialView} view */
  constructor(view) {
    this.#view = view;
    this.#stage.prepend(this.#circle);
    for (const [item, tile] of this.#tiles.entries()) {
      tile.addEventListener("pointerdown", (event) => this.#grab(item, event));
      tile.addEventListener("pointermove", (event) => this.#drag(event));
      tile.addEventListener("pointerup", (event) => this.#drop(event));
      tile.addEventListener("pointercancel", () => this.#select(null));
      // `detail` is 0 for a key, and for a screen reader.
      tile.addEventListener("click", ({ detail }) => detail === 0 && this.#select(this.#selected === item ? null : item));
    }
    this.#circle.addEventListener("click", (event) => this.#selected !== null && this.#move(this.#selected, this.#locate(event)));
    byId("undo").addEventListener("click", () => this.#undo());
    byId("confirm").addEventListener("click", () => this.#confirm());
    document.addEventListener("keydown", (event) => this.#handleKey(event));
    new ResizeObserver(() => this.#show()).observe(this.#stage);
  }

  /** @param {boolean} isReady Whether a new trial can now be answered. */
  reset(isReady) {
    const saved = this.#storage.get("");
    const isResumed = isReady && saved?.trial === this.#view.trial.id && saved.items === this.#spellItems();
    this.#points = isResumed ? saved.points : isReady ? this.#view.items.map(() => null) : [];
    this.#history = isResumed ? saved.history : [];
    this.#select(null);
  }

  offerFocus() {}

  #spellItems() {
    return this.#view.items.map(({ id }) => id).join();
  }

  /** @param {PointerEvent} event */
  #grab(item, event) {
    if (event.button !== 0 || this.#press || item >= this.#points.length) return;
    const { left, top } = this.#stage.getBoundingClientRect();
    const [x, y] = this.#findCentre(item);
    const offset = [event.clientX - left - x, event.clientY - top - y];
    this.#press = { item, pointer: event.pointerId, start: [event.clientX, event.clientY], offset, isDragging: false };
    this.#tiles[item].setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  #drag(event) {
    const press = this.#press;
    if (press?.pointer !== event.pointerId) return;
    press.isDragging ||= Math.hypot(event.clientX - press.start[0], event.clientY - press.start[1]) > DRAG_PX;
    if (!press.isDragging) return;
    this.#selected = null;
    press.point = this.#locate(event, press.offset);
    this.#show();
  }

  /** @param {PointerEvent} event */
  #drop(event) {
    if (this.#press?.pointer !== event.pointerId) return;
    const { item, isDragging, point } = this.#press;
    const { diameter, reach } = this.#layout;
    if (!isDragging) this.#select(this.#selected === item ? null : item);
    else if (this.#points[item] || Math.hypot(...point) * reach <= diameter / 2) this.#move(item, point);
    else this.#select(null);
  }

  /** @param {MouseEvent} event */
  #locate({ clientX, clientY }, [offsetX, offsetY] = [0, 0]) {
    const { left, top } = this.#stage.getBoundingClientRect();
    const { centre, reach } = this.#layout;
    return [(clientX - offsetX - left - centre[0]) / reach, (centre[1] + top + offsetY - clientY) / reach];
  }

  #select(item) {
    [this.#selected, this.#press] = [item, null];
    this.#show();
  }

  /** A point beyond the rim goes onto it. Steps that follow each other are undone together. */
  #move(item, point, isStep = false) {
    if (!isStep || this.#history.at(-1)?.[0] !== item) this.#history.push([item, this.#points[item]]);
    this.#points[item] = point.map((value) => Math.trunc((value / Math.max(1, Math.hypot(...point))) * 1e4) / 1e4);
    this.#save();
  }

  #undo() {
    const [item, point] = this.#history.pop() ?? [];
    if (item === undefined) return;
    this.#points[item] = point;
    // The button may be about to be disabled.
    if (!this.#history.length) this.#tiles[item].focus();
    this.#save();
  }

  #save() {
    const trial = this.#view.trial.id;
    // Practice trials have negative ids, which come again.
    if (trial > 0) this.#storage.set("", { trial, items: this.#spellItems(), points: this.#points, history: this.#history });
    this.#select(null);
  }

  #confirm() {
    if (!this.#points.length || this.#points.includes(null)) return;
    this.#view.answer({ positions: this.#points });
    this.#storage.remove("");
  }

  /** @param {KeyboardEvent} event */
  #handleKey(event) {
    if (this.#view.elapsedMs === null || isKeyTaken(event)) return;
    const item = this.#tiles.indexOf(document.activeElement);
    if (event.key === "Backspace") this.#undo();
    else if (!(event.key in MOVES)) return;
    else if (item < 0) this.#tiles[Math.max(0, this.#points.indexOf(null))].focus();
    else {
      const step = event.shiftKey ? FINE_STEP : KEY_STEP;
      this.#move(item, (this.#points[item] ?? [0, 0]).map((value, axis) => value + step * MOVES[event.key][axis]), true);
    }
    event.preventDefault();
  }

  #findCentre(item) {
    const { centre, reach, slots } = this.#layout;
    const point = (this.#press?.item === item && this.#press.point) || this.#points[item];
    return point ? [centre[0] + reach * point[0], centre[1] - reach * point[1]] : slots[item];
  }

  #show() {
    const n = this.#points.filter((point) => !point).length;
    byId("undo").disabled = !this.#history.length;
    byId("confirm").disabled = n > 0 || !this.#points.length;
    if (!this.#points.length) return;
    setText(byId("prompt"), say(n ? "place_more" : "placed_all", { n }));
    const stage = this.#stage.getBoundingClientRect();
    const { centre, diameter, item: size } = (this.#layout = layOut(stage, this.#points.length, RATIO, LARGEST_PX));
    place(this.#circle, centre, diameter, diameter);
    this.#stage.style.setProperty("--tall", `${size.height}px`);
    this.#stage.style.setProperty("--enlarged", Math.max(1.2, ENLARGED_PX / size.height));
    for (const [item, point] of this.#points.entries()) {
      const [tile, [x, y]] = [this.#tiles[item], this.#findCentre(item)];
      place(tile, [x, y], size.width, size.height);
      // It grows towards the middle, and so stays on the screen.
      tile.style.transformOrigin = `${(100 * x) / stage.width}% ${(100 * y) / stage.height}%`;
      const isHeld = item === this.#selected || item === this.#press?.item;
      tile.style.zIndex = isHeld ? this.#history.length + 1 : this.#history.map(([moved]) => moved).lastIndexOf(item) + 1;
      tile.setAttribute("aria-pressed", item === this.#selected);
      const [across, up] = (point ?? []).map((value) => Math.round(100 * value));
      tile.setAttribute("aria-description", point ? say("placed_at", { x: across, y: up }) : say("not_placed"));
    }
  }
}

function place(element, [x, y], width, height) {
  Object.assign(element.style, { left: `${x - width / 2}px`, top: `${y - height / 2}px`, width: `${width}px`, height: `${height}px` });
}
