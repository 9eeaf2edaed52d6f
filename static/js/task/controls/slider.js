import { byId, say } from "../config.js";
import { bringIntoSight, isKeyTaken, offerFocus } from "../focus.js";
import { DOUBLE_PRESS_MS } from "../presses.js";
import { shareSize } from "../sizes.js";

const END = 5;
const N_STEPS = 2 * END + 1;
const STEPS_BY_KEY = { ArrowLeft: -1, ArrowRight: 1 };
/** By how many windows each key scrolls. A browser would move a slider that has the focus instead. */
const SCROLLING_KEYS = { ArrowUp: -0.07, ArrowDown: 0.07, PageUp: -0.85, PageDown: 0.85, Home: -1_000, End: 1_000 };

/** In a study of long texts, a key means the same also in a trial that happens to fit. */
function mayScroll() {
  return byId("trial").classList.contains("has-sentences") || document.documentElement.scrollHeight > window.innerHeight;
}

/** A slider, and a button that confirms its position. */
export default class Slider {
  #isTouched = false;
  #input = byId("slider");
  #beforePress;
  #view;

  /** @param {import("../trial_view.js").TrialView} view */
  constructor(view) {
    const input = this.#input;
    this.#view = view;
    shareSize(byId("slider-frame"));
    byId("confirm").addEventListener("click", () => this.#confirm());
    document.addEventListener("keydown", (event) => this.#handleKey(event));
    input.addEventListener("input", () => this.#show(this.position, true));
    input.addEventListener("keydown", (event) => this.#handleScrollingKey(event));
    // Browsers send no input event for a tap on the centre, and iOS ignores taps beside the thumb.
    input.addEventListener("pointerdown", (event) => {
      this.#beforePress = [this.position, this.#isTouched];
      if (event.button === 0) this.#follow(event);
    });
    // The touch turned out to be a swipe that scrolls the page.
    input.addEventListener("pointercancel", () => mayScroll() && this.#show(...this.#beforePress));
    input.addEventListener("pointermove", (event) => event.pointerType === "touch" && this.#follow(event));
  }

  get position() {
    return this.#input.valueAsNumber;
  }

  /** @param {boolean} isReady Whether a new trial can now be answered. */
  reset(isReady) {
    this.#show(0, false);
    this.#input.disabled = byId("confirm").disabled = !isReady;
  }

  offerFocus() {
    offerFocus(this.#input);
  }

  /** @param {KeyboardEvent} event */
  #handleKey(event) {
    if (this.#view.elapsedMs === null || isKeyTaken(event)) return;
    if (event.key in STEPS_BY_KEY) {
      event.preventDefault();
      this.#input.focus({ preventScroll: true });
      bringIntoSight(this.#input);
      this.#show(this.position + STEPS_BY_KEY[event.key], true);
    } else if (event.key === "Enter" && !event.target.closest("button, a")) {
      event.preventDefault();
      this.#confirm();
    }
  }

  /** @param {KeyboardEvent} event */
  #handleScrollingKey(event) {
    if (!(event.key in SCROLLING_KEYS) || !mayScroll()) return;
    event.preventDefault();
    window.scrollBy(0, SCROLLING_KEYS[event.key] * window.innerHeight);
  }

  #confirm() {
    // Nobody has judged three items this soon, so the press was meant for what came before.
    if (!this.#isTouched && this.#view.elapsedMs < DOUBLE_PRESS_MS) return;
    if (bringIntoSight(this.#input)) return;
    this.#view.answer({ slider: this.position, touched: this.#isTouched });
  }

  /** @param {PointerEvent} event */
  #follow(event) {
    const { left, width } = this.#input.getBoundingClientRect();
    this.#show(Math.floor((N_STEPS * (event.clientX - left)) / width) - END, true);
  }

  #show(position, isTouched) {
    this.#input.valueAsNumber = position;
    this.#isTouched = isTouched;
    this.#input.parentElement.classList.toggle("touched", isTouched);
    const key = ["leans_left", "cannot_tell", "leans_right"][Math.sign(this.position) + 1];
    this.#input.setAttribute("aria-valuetext", say(key, { n: Math.abs(this.position) }));
  }
}
