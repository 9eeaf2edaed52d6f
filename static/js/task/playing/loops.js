import { byId } from "../config.js";
import { isDialogOpen, watchDialogs } from "../focus.js";
import { Playback } from "./playback.js";

/** What plays in a hidden tab or behind a dialog has not been seen. The practice's feedback leaves the clips in sight. */
const isOutOfSight = () => document.hidden || (isDialogOpen() && !byId("feedback").open);

/** Silent clips that all start by themselves, and repeat. */
export class Loops extends Playback {
  constructor(view) {
    super(view);
    document.addEventListener("visibilitychange", () => this.#followVisibility());
    watchDialogs(() => this.#followVisibility());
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
    if (!isOutOfSight()) this.play(position);
  }

  #followVisibility() {
    for (const [position, clip] of this.clips.entries()) {
      if (isOutOfSight()) clip.pause();
      else if (clip.paused) clip.ended || !clip.currentTime ? this.play(position) : this.resume(position);
    }
  }
}
