import { Playback } from "./playback.js";

/** Silent clips that all start by themselves, and repeat. */
export class Loops extends Playback {
  constructor(view) {
    super(view);
    // What plays in a hidden tab has not been seen.
    document.addEventListener("visibilitychange", () => this.#followVisibility());
  }

  start(clips, plays) {
    // A trial that left the screen comes back from its start.
    for (const clip of clips) if (clip.currentTime) clip.currentTime = 0;
    super.start(clips, plays);
    this.#followVisibility();
  }

  unblock() {
    this.#followVisibility();
  }

  /** The attribute `loop` would not tell when a clip ends. */
  finish(position) {
    super.finish(position);
    if (!document.hidden) this.play(position);
  }

  #followVisibility() {
    for (const [position, clip] of this.clips.entries()) {
      if (document.hidden) clip.pause();
      else if (clip.paused) clip.ended || !clip.currentTime ? this.play(position) : this.resume(position);
    }
  }
}
