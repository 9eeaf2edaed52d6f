import { byId } from "../config.js";
import { bringIntoSight, isKeyTaken } from "../focus.js";

const STEPS_BY_KEY = { ArrowLeft: -1, ArrowRight: 1 };

/** Numbered steps, and a button that confirms the chosen one. */
export default class Scale {
  #steps = [...document.querySelectorAll("[name=rating]")];
  #view;

  /** @param {import("../trial_view.js").TrialView} view */
  constructor(view) {
    this.#view = view;
    for (const step of this.#steps) step.addEventListener("change", () => (byId("confirm").disabled = false));
    byId("confirm").addEventListener("click", () => this.#confirm());
    document.addEventListener("keydown", (event) => this.#handleKey(event));
  }

  /** From 1, or 0 while none is chosen. */
  get #rating() {
    return this.#steps.findIndex(({ checked }) => checked) + 1;
  }

  /** @param {boolean} isReady Whether a new trial can now be answered. */
  reset(isReady) {
    for (const step of this.#steps) Object.assign(step, { checked: false, disabled: !isReady });
    byId("confirm").disabled = true;
  }

  /** No step takes the focus, so that none is suggested. */
  offerFocus() {}

  /** @param {KeyboardEvent} event */
  #handleKey(event) {
    if (this.#view.elapsedMs === null || isKeyTaken(event)) return;
    // On many keyboards the digits' keys give other characters.
    const digit = Number(event.code.match(/^(?:Digit|Numpad)([1-9])$/)?.[1]);
    const middle = Math.ceil(this.#steps.length / 2);
    if (event.key in STEPS_BY_KEY) this.#choose(this.#rating ? this.#rating + STEPS_BY_KEY[event.key] : middle);
    else if (digit) this.#choose(digit);
    else if (event.key === "Enter" && !event.target.closest("button, a")) this.#confirm();
    else return;
    event.preventDefault();
  }

  #choose(rating) {
    this.#steps[rating - 1]?.focus();
    this.#steps[rating - 1]?.click();
  }

  #confirm() {
    if (this.#rating && !bringIntoSight(byId("confirm"))) this.#view.answer({ rating: this.#rating });
  }
}
