import { config } from "./config.js";
import { Storage } from "./storage.js";

const { viewing_ms: limitMs, is_timed: isTimed } = config.presentation;

/** How much someone has had of one trial. It outlasts a reload, which would otherwise give a second look. */
export class Exposure {
  #storage = new Storage(`tercet/exposure/${config.slug}/`);
  #had = null;
  #frame;
  /** When the last frame with the items began, or null while they are not on screen. */
  #paintedAt = null;
  #countsPlays;

  constructor(countsPlays) {
    this.#countsPlays = countsPlays;
    window.addEventListener("pagehide", () => this.#save());
    document.addEventListener("visibilitychange", () => {
      this.#interrupt();
      this.#save();
    });
  }

  get plays() {
    return this.#had.plays;
  }

  /** The fields that an answer gains. */
  get fields() {
    if (!this.#had) return {};
    return { ...(isTimed && { shown_ms: Math.round(this.#shownMs) }), ...(this.#countsPlays && { plays: [...this.plays] }) };
  }

  get #shownMs() {
    return this.#had.ms + (this.#paintedAt === null ? 0 : performance.now() - this.#paintedAt);
  }

  /** Call as the items enter the page. @param {() => void} hide It runs in the frame that should no longer show them. */
  start(trial, hide) {
    const saved = this.#storage.get("");
    this.#had = saved?.trial === trial ? saved : { trial, ms: 0, isOver: false, plays: [0, 0, 0] };
    if (this.#had.isOver) return hide();
    const count = (now) => {
      const frameMs = Math.max(0, now - (this.#paintedAt ?? now));
      this.#had.ms += frameMs;
      // The frame nearest to the limit ends it. After a stall, the next frame is an ordinary one again.
      this.#had.isOver = this.#had.ms + Math.min(frameMs, 17) / 2 >= (limitMs ?? Infinity);
      this.#paintedAt = this.#had.isOver ? null : now;
      if (!this.#had.isOver) return void (this.#frame = requestAnimationFrame(count));
      hide();
      this.#save();
    };
    if (isTimed) this.#frame = requestAnimationFrame(count);
  }

  /** @param {boolean} mayReturn Whether the trial is still unanswered. */
  stop(mayReturn) {
    cancelAnimationFrame(this.#frame);
    this.#interrupt();
    if (mayReturn) this.#save();
    else if (this.#had) this.#storage.remove("");
    this.#had = null;
  }

  #interrupt() {
    if (this.#had) this.#had.ms = this.#shownMs;
    this.#paintedAt = null;
  }

  /** Practice trials have negative ids, which come again after a reload. */
  #save() {
    if (this.#had?.trial > 0 && (isTimed || this.#countsPlays)) this.#storage.set("", { ...this.#had, ms: this.#shownMs });
  }
}
