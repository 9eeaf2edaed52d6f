import { byId, config } from "../config.js";
import { bringIntoSight, isKeyTaken } from "../focus.js";
import { DOUBLE_PRESS_MS } from "../presses.js";

/** Nobody has judged three items this soon, so the press was meant for the trial before. */
const TOO_SOON_MS = 300;

/** Each option is a button, and one press answers. */
export default class Buttons {
  #buttons = config.task.places.map((place) => document.querySelector(`[data-picks="${place}"]`));
  #view;
  #timer;

  /** @param {import("../trial_view.js").TrialView} view */
  constructor(view) {
    this.#view = view;
    for (const [position, button] of this.#buttons.entries()) {
      button?.setAttribute("aria-keyshortcuts", config.task.keys[position].join(" "));
      // `detail` counts the clicks of a double click, and is 0 for a key.
      button?.addEventListener("click", ({ detail }) => this.#pick(position, detail));
    }
    document.addEventListener("keydown", (event) => this.#handleKey(event));
  }

  /** @param {boolean} isReady Whether a new trial can now be answered. */
  reset(isReady) {
    clearTimeout(this.#timer);
    byId("stage").classList.add("waits");
    for (const button of document.querySelectorAll(".choose")) button.disabled = !isReady;
    if (isReady) this.#timer = setTimeout(() => byId("stage").classList.remove("waits"), TOO_SOON_MS);
  }

  /** No option takes the focus, so that none is suggested and Enter cannot repeat the last answer. */
  offerFocus() {}

  /** @param {KeyboardEvent} event */
  #handleKey(event) {
    if (isKeyTaken(event)) return;
    // On many keyboards the digits' keys give other characters.
    const names = [event.key, event.code.replace(/^(Digit|Numpad)/, "")];
    const position = config.task.keys.findIndex((keys) => keys.some((key) => names.includes(key)));
    if (position < 0 || this.#view.elapsedMs === null) return;
    event.preventDefault();
    if (!event.repeat) this.#pick(position, 0);
  }

  #pick(position, nClicks) {
    const earliestMs = nClicks > 1 ? DOUBLE_PRESS_MS : TOO_SOON_MS;
    if (this.#view.elapsedMs < earliestMs - 1) return;
    if (nClicks === 0 && bringIntoSight(this.#buttons[position])) return;
    this.#view.answer({ choice: this.#view.items[position].id });
  }
}
