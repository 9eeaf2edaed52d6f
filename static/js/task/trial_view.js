import { byId, say } from "./config.js";
import { listItems, TrialImages } from "./images.js";
import { voidPressInProgress, waitForGuard } from "./presses.js";
import { shareSize } from "./sizes.js";

const SLOW_IMAGES_MS = 6_000;

/** Shows one trial, and reports its answer only if all three images were on screen. */
export class TrialView {
  #images = new TrialImages();
  #onAnswer;
  #trial = null;
  #shownAt = null;
  #slowTimer;

  /**
   * @param Control The class of one of the modules in `controls`.
   * @param {(answer: import("./session.js").Answer) => void} onAnswer
   */
  constructor(Control, onAnswer) {
    this.control = new Control(this);
    this.#onAnswer = onAnswer;
    byId("retry-images").addEventListener("click", () => this.#retry());
    window.addEventListener("online", () => this.#retry());
    shareSize(byId("stage"));
  }

  /** For how long the images have been on screen, if they are. */
  get elapsedMs() {
    return this.#shownAt === null ? null : performance.now() - this.#shownAt;
  }

  get items() {
    return listItems(this.#trial);
  }

  /** @param {object} response The control's fields of the answer. */
  answer(response) {
    if (this.#shownAt !== null) this.#onAnswer({ trial: this.#trial.id, ...response, response_ms: Math.round(this.elapsedMs) });
  }

  /** @param {import("./session.js").Trial[]} trials The one to show, then those to preload. */
  show(trials) {
    if (trials[0]?.id !== this.#trial?.id) {
      this.#trial = trials[0] ?? null;
      this.#present();
    }
    this.#images.preload(trials);
  }

  async #present() {
    const trial = this.#trial;
    this.#display(null);
    if (!trial) return;
    this.#slowTimer = setTimeout(() => this.#complain(say("slow_images")), SLOW_IMAGES_MS);
    const images = await this.#images.load(trial).catch(() => null);
    await waitForGuard();
    if (trial !== this.#trial || this.#shownAt !== null) return;
    if (images) this.#display(images);
    else this.#complain(say("missing_image"));
  }

  #display(images) {
    clearTimeout(this.#slowTimer);
    for (const tile of document.querySelectorAll("[data-place]")) {
      tile.replaceChildren(...(images ? [images[tile.dataset.place]] : []));
    }
    this.#shownAt = images && performance.now();
    voidPressInProgress();
    byId("image-trouble").hidden = true;
    byId("stage").dataset.trial = images ? this.#trial.id : "";
    this.control.reset(Boolean(images));
  }

  #complain(sentence) {
    clearTimeout(this.#slowTimer);
    byId("image-trouble").hidden = false;
    byId("image-trouble").querySelector("p").textContent = sentence;
  }

  #retry() {
    if (!this.#trial || this.#shownAt !== null) return;
    this.#images.retry(this.#trial);
    this.#present();
  }
}
