import { byId, config, say, setText } from "../config.js";
import { bringIntoSight, isKeyTaken } from "../focus.js";

const { nChoices, isOrdered } = config.task.settings;
/** An option that plays has a button under it. */
const BUTTON_PX = 49;

/** Options in a grid, of which several are chosen and then confirmed. */
export default class Grid {
  #buttons = [...document.querySelectorAll("[data-picks]")];
  /** Positions among the options, in the order of choosing. */
  #chosen = [];
  #view;

  static passes(answer, { lowest }) {
    return answer.choices.slice(0, isOrdered ? 1 : nChoices).includes(lowest);
  }

  /** @param {import("../trial_view.js").TrialView} view */
  constructor(view) {
    this.#view = view;
    for (const [option, button] of this.#buttons.entries()) {
      // The second half of a double click would take the choice back.
      button.addEventListener("click", ({ detail }) => (detail < 2 || !this.#chosen.includes(option)) && this.#toggle(option));
    }
    byId("undo").addEventListener("click", () => this.#undo());
    byId("confirm").addEventListener("click", () => this.#confirm());
    document.addEventListener("keydown", (event) => this.#handleKey(event));
    new ResizeObserver(([{ contentRect }]) => this.#chooseColumns(contentRect)).observe(byId("stage"));
  }

  /** @param {boolean} isReady Whether a new trial can now be answered. */
  reset(isReady) {
    this.#chosen = [];
    for (const button of this.#buttons) {
      if (button.matches(".choose")) button.disabled = !isReady;
      const tile = button.closest(".tile");
      const isMarked = isReady && tile.dataset.place === this.#view.trial.instruction;
      tile.classList.toggle("is-marked", isMarked);
      if (isMarked) button.setAttribute("aria-description", say("marked"));
      else button.removeAttribute("aria-description");
    }
    this.#show();
  }

  /** No option takes the focus, so that none is suggested. */
  offerFocus() {}

  /** Those that make the items largest. The target has a row of its own. */
  #chooseColumns({ width, height }) {
    const n = this.#buttons.length;
    const below = this.#buttons[0].matches(".choose") ? BUTTON_PX : 0;
    const measure = (columns) => Math.min(width / columns, (height + below) / (Math.ceil(n / columns) + 1) - below);
    const counts = Array.from({ length: n }, (_, index) => index + 1);
    const columns = counts.reduce((best, other) => (measure(other) > measure(best) + 1 ? other : best));
    byId("stage").style.setProperty("--across", columns);
    byId("stage").style.setProperty("--down", Math.ceil(n / columns) + 1);
  }

  #toggle(option) {
    if (this.#view.elapsedMs === null) return;
    if (this.#chosen.includes(option)) this.#chosen = this.#chosen.filter((other) => other !== option);
    // One more than is asked for replaces the last.
    else this.#chosen = [...this.#chosen.slice(0, nChoices - 1), option];
    this.#show();
  }

  #undo() {
    const option = this.#chosen.pop();
    // The button may be about to be disabled.
    if (!this.#chosen.length) this.#buttons[option]?.focus();
    this.#show();
  }

  #confirm() {
    if (this.#chosen.length < nChoices || bringIntoSight(byId("confirm"))) return;
    this.#view.answer({ choices: this.#chosen.map((option) => this.#view.items[option + 1].id) });
  }

  /** @param {KeyboardEvent} event */
  #handleKey(event) {
    if (this.#view.elapsedMs === null || isKeyTaken(event)) return;
    const top = this.#buttons[0].getBoundingClientRect().top;
    const columns = this.#buttons.filter((button) => Math.abs(button.getBoundingClientRect().top - top) < 2).length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    const focused = this.#buttons.indexOf(document.activeElement);
    const isComplete = this.#chosen.length === nChoices;
    if (step) this.#buttons[focused < 0 ? 0 : focused + step]?.focus();
    else if (event.key === "Backspace") this.#undo();
    else if (event.key === "Enter" && isComplete && (focused >= 0 || !event.target.closest("button, a"))) this.#confirm();
    else return;
    event.preventDefault();
  }

  #show() {
    for (const [option, button] of this.#buttons.entries()) {
      const turn = this.#chosen.indexOf(option);
      button.setAttribute("aria-pressed", turn >= 0);
      button.closest(".tile").dataset.turn = turn < 0 ? "" : isOrdered ? turn + 1 : "✓";
    }
    const n = nChoices - this.#chosen.length;
    setText(byId("prompt"), say(n ? "choose_more" : "chosen_all", { n }));
    byId("undo").disabled = !this.#chosen.length;
    byId("confirm").disabled = n > 0;
  }
}
