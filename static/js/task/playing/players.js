import { say } from "../config.js";
import { isDialogOpen, isKeyTaken, watchDialogs } from "../focus.js";
import { DOUBLE_PRESS_MS } from "../presses.js";
import { Playback } from "./playback.js";

/** Clips with sound. Each has a button and a key, and starting one stops the others. */
export class Players extends Playback {
  #buttons = [...document.querySelectorAll("[data-play-key]")];
  #last = { position: null, at: 0 };

  constructor(view) {
    super(view);
    for (const [position, button] of this.#buttons.entries()) {
      button.addEventListener("click", () => {
        // Enter then plays it again. Safari does not focus a button that is clicked.
        button.focus();
        this.#press(position);
      });
    }
    document.addEventListener("keydown", (event) => this.#handleKey(event));
    watchDialogs(() => isDialogOpen() && this.#silence());
  }

  start(clips, plays) {
    for (const [position, clip] of clips.entries()) {
      const button = this.#buttons[position];
      button.disabled = false;
      clip.ontimeupdate = clip.onplay = clip.onpause = () => this.clips.includes(clip) && this.#showProgress(button, clip);
    }
    super.start(clips, plays);
  }

  stop() {
    super.stop();
    this.#last = { position: null, at: 0 };
    for (const button of this.#buttons) {
      button.disabled = true;
      this.#showProgress(button, { paused: true });
      this.#mark(button, false);
    }
  }

  finish(position) {
    this.#mark(this.#buttons[position], true);
    super.finish(position);
  }

  #press(position) {
    if (!this.clips.length || (this.#last.position === position && performance.now() - this.#last.at < DOUBLE_PRESS_MS && !this.clips[position].paused)) return;
    this.#last = { position, at: performance.now() };
    this.#silence();
    this.play(position);
  }

  #silence() {
    for (const clip of this.clips) clip.pause();
  }

  /** @param {KeyboardEvent} event */
  #handleKey(event) {
    if (!this.clips.length || event.repeat || isKeyTaken(event)) return;
    // A keyboard without Latin letters has the keys in the same places.
    const letter = /^[a-z]$/i.test(event.key) ? event.key.toUpperCase() : event.code.replace(/^Key/, "");
    const position = this.#buttons.findIndex(({ dataset }) => dataset.playKey === letter);
    if (position < 0) return;
    event.preventDefault();
    this.#press(position);
  }

  #showProgress(button, { paused, currentTime, duration }) {
    button.classList.toggle("is-playing", !paused);
    button.style.setProperty("--played", paused ? 0 : currentTime / duration || 0);
  }

  #mark(button, hasEnded) {
    button.classList.toggle("has-ended", hasEnded);
    button.querySelector(".state").textContent = say(hasEnded ? "played" : "play");
  }
}
