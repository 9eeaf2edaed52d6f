import { byId, config, say } from "./config.js";
import { Exposure } from "./exposure.js";
import { focusStage, offerFocus } from "./focus.js";
import { listItems, TrialItems } from "./items.js";
import { voidPressInProgress, waitForGuard } from "./presses.js";
import { shareSize } from "./sizes.js";

const SLOW_ITEMS_MS = 6_000;
const PAUSE_MS = config.presentation.pause_ms ?? 0;

/** Shows one trial, and reports its answer only if all its items were on screen, and were played if they can be. */
export class TrialView {
  #control;
  #loader;
  #playback;
  #exposure;
  #onAnswer;
  #trial = null;
  #shownAt = null;
  #allowedAt = null;
  #slowTimer;
  #remedy;

  /**
   * @param Control The class of one of the modules in `controls`.
   * @param {import("./items.js").Medium} medium
   * @param {(answer: import("./session.js").Answer) => void} onAnswer
   * @param {(viewing: import("./exposure.js").Viewing) => void} onViewing
   */
  constructor(Control, medium, onAnswer, onViewing) {
    this.#control = new Control(this);
    this.#loader = new TrialItems(medium);
    this.#playback = medium.Playback && new medium.Playback(this);
    this.#exposure = new Exposure(Boolean(this.#playback), (wasElsewhere) => this.#hideItems(wasElsewhere), onViewing);
    this.#onAnswer = onAnswer;
    byId("remedy").addEventListener("click", () => this.#remedy());
    window.addEventListener("online", () => this.#retry());
    byId("stage").style.setProperty("--options", config.task.nOptions);
    shareSize(byId("stage"));
  }

  /** For how long an answer has been possible, if it is. */
  get elapsedMs() {
    return this.#allowedAt === null ? null : performance.now() - this.#allowedAt;
  }

  get trial() {
    return this.#trial;
  }

  get items() {
    return listItems(this.#trial);
  }

  /** @param {object} response The control's fields of the answer. */
  answer(response) {
    if (this.#allowedAt === null) return;
    const times = { response_ms: Math.round(performance.now() - this.#shownAt), ...this.#exposure.fields };
    this.#exposure.stop(false);
    // The practice's feedback speaks of the items.
    if (this.#trial.id < 0) byId("stage").classList.remove("is-over");
    this.#onAnswer({ trial: this.#trial.id, ...response, ...times });
  }

  /** @param {import("./session.js").Trial[]} trials The one to show, then those to preload. */
  show(trials) {
    const isNew = trials[0]?.id !== this.#trial?.id;
    this.#trial = trials[0] ?? null;
    if (isNew) this.#present();
    else if (this.#trial) this.#exposure.catchUp(this.#trial);
    this.#loader.preload(trials);
  }

  /** Put the focus where the next key is most likely meant. */
  focus() {
    focusStage();
    if (byId("trouble").hidden) this.#control.offerFocus();
    else offerFocus(byId("remedy"));
  }

  allowAnswer() {
    this.#allowedAt = performance.now();
    voidPressInProgress();
    this.#control.reset(true);
    this.#control.offerFocus();
  }

  /** An item could not be loaded or played. */
  fail() {
    this.#clear();
    this.complain(say("missing_image"));
  }

  complain(sentence, action = say("try_again"), remedy = null) {
    clearTimeout(this.#slowTimer);
    byId("trouble").hidden = false;
    byId("trouble").querySelector("p").textContent = sentence;
    byId("remedy").textContent = action;
    offerFocus(byId("remedy"));
    this.#remedy = () => {
      this.#hideTrouble();
      if (remedy) remedy();
      else this.#retry();
    };
  }

  async #present() {
    const trial = this.#trial;
    this.#clear();
    if (!trial) return;
    focusStage();
    this.#slowTimer = setTimeout(() => this.complain(say("slow_images")), SLOW_ITEMS_MS + PAUSE_MS);
    const pause = PAUSE_MS && new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    const elements = await this.#loader.load(trial).catch(() => null);
    await Promise.all([pause, waitForGuard()]);
    if (trial.id !== this.#trial?.id || this.#shownAt !== null) return;
    if (elements) this.#display(elements);
    else this.fail();
  }

  #clear() {
    // These controls are about to be disabled, which would drop the focus.
    if (document.activeElement.matches("#stage *, .controls :is(input, .primary)")) focusStage();
    this.#playback?.stop();
    this.#exposure.stop(true);
    this.#shownAt = this.#allowedAt = null;
    this.#fill([]);
    this.#control.reset(false);
  }

  #display(elements) {
    this.#fill(elements);
    this.#shownAt = performance.now();
    this.#exposure.start(this.#trial);
    if (this.#playback) this.#playback.start(elements, this.#exposure.plays);
    else this.allowAnswer();
  }

  #fill(elements) {
    clearTimeout(this.#slowTimer);
    for (const [position, place] of config.task.places.entries()) {
      const tile = document.querySelector(`[data-place="${place}"]`);
      (tile.querySelector("[data-item]") ?? tile).replaceChildren(...elements.slice(position, position + 1));
      if (tile.matches("button")) tile.setAttribute("aria-label", [say(place), tile.textContent].filter(Boolean).join(": "));
    }
    voidPressInProgress();
    this.#hideTrouble();
    byId("seen-elsewhere").hidden = true;
    byId("stage").dataset.trial = elements.length ? this.#trial.id : "";
    byId("stage").classList.remove("is-over");
    byId("stage").classList.toggle("is-blank", Boolean(PAUSE_MS) && !elements.length);
    // Long texts make a page that scrolls.
    if (elements.length) window.scrollTo(0, 0);
  }

  #hideItems(wasElsewhere) {
    byId("stage").classList.add("is-over");
    byId("seen-elsewhere").hidden = !wasElsewhere;
    // A label holds the option's text, which a screen reader could go on reading.
    for (const tile of document.querySelectorAll("button.tile")) tile.setAttribute("aria-label", say(tile.dataset.place));
  }

  #hideTrouble() {
    if (document.activeElement === byId("remedy")) focusStage();
    byId("trouble").hidden = true;
  }

  #retry() {
    if (!this.#trial || this.#shownAt !== null) return;
    this.#loader.retry(this.#trial);
    this.#present();
  }
}
