import { byId, say } from "../config.js";
import { DOUBLE_PRESS_MS } from "../presses.js";
import { shareSize } from "../sizes.js";

const END = 5;
const N_STEPS = 2 * END + 1;
const MOVING_KEYS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Home", "End", "PageUp", "PageDown"];

/** A slider, and a button that confirms its position. */
export class Slider {
  #isTouched = false;
  #input = byId("slider");
  #view;

  /** @param {import("../trial_view.js").TrialView} view */
  constructor(view) {
    const input = this.#input;
    this.#view = view;
    shareSize(byId("slider-frame"));
    byId("confirm").addEventListener("click", () => this.#confirm());
    document.addEventListener("keydown", (event) => this.#handleKey(event));
    input.addEventListener("input", () => this.#show(this.position, true));
    input.addEventListener("keydown", (event) => MOVING_KEYS.includes(event.key) && this.#show(this.position, true));
    // Browsers send no input event for a tap on the centre, and iOS ignores taps beside the thumb.
    input.addEventListener("pointerdown", (event) => event.button === 0 && this.#follow(event));
    input.addEventListener("pointermove", (event) => event.pointerType === "touch" && this.#follow(event));
  }

  get position() {
    return this.#input.valueAsNumber;
  }

  /** @param {boolean} isReady Whether a new trial can now be answered. */
  reset(isReady) {
    this.#show(0, false);
    this.#input.disabled = byId("confirm").disabled = !isReady;
    if (isReady) this.focus();
  }

  focus() {
    this.#input.focus({ preventScroll: true });
  }

  /** @param {KeyboardEvent} event */
  #handleKey(event) {
    if (event.key !== "Enter" || event.target.closest("button, a, form, dialog")) return;
    event.preventDefault();
    this.#confirm();
  }

  #confirm() {
    // Nobody has judged three items this soon, so the press was meant for what came before.
    if (!this.#isTouched && this.#view.elapsedMs < DOUBLE_PRESS_MS) return;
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
