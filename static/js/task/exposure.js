import { byId, config } from "./config.js";
import { isDialogOpen, watchDialogs } from "./focus.js";
import { listItems } from "./items.js";
import { Storage } from "./storage.js";

const { viewing_ms: limitMs, is_timed: isTimed } = config.presentation;

/** @typedef {{trial: number, shown_ms: number, viewer: number}} Viewing How much of its viewing time a trial has used, and where. */

/** How much someone has had of one trial. It outlasts a reload and a change of browser, which would otherwise give a second look. */
export class Exposure {
  #storage = new Storage(`tercet/exposure/${config.storageKey}/`);
  #had = null;
  #frame;
  /** When the last frame with the items began, or null while they are not on screen. */
  #paintedAt = null;
  #countsPlays;
  #onOver;
  #report;

  /**
   * @param {boolean} countsPlays
   * @param {(wasElsewhere: boolean) => void} onOver It runs in the frame that should no longer show the items.
   * @param {(viewing: Viewing) => void} report Tells the server.
   */
  constructor(countsPlays, onOver, report) {
    this.#countsPlays = countsPlays;
    this.#onOver = onOver;
    this.#report = report;
    window.addEventListener("pagehide", () => this.#interrupt());
    document.addEventListener("visibilitychange", () => this.#interrupt());
    watchDialogs(() => {
      if (isDialogOpen()) this.#interrupt();
      this.#coverBehindDialog();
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

  /** Call as the items enter the page. @param {import("./session.js").Trial} trial */
  start(trial) {
    const saved = this.#storage.get("");
    const viewer = Math.floor(Math.random() * 2 ** 31);
    this.#had = { viewer, ...(saved?.trial === trial.id ? saved : { trial: trial.id, ms: 0, isOver: false, plays: listItems(trial).map(() => 0) }) };
    this.#coverBehindDialog();
    if (this.#had.isOver) return this.#onOver(false);
    if (isTimed) this.#frame = requestAnimationFrame((now) => this.#count(now));
    this.catchUp(trial);
  }

  /** Take over the time that another window has used. @param {import("./session.js").Trial} trial As the server last sent it. */
  catchUp({ viewing }) {
    if (!viewing || !this.#had || this.#had.isOver || viewing.viewer === this.#had.viewer) return;
    this.#had.ms = Math.max(this.#had.ms, viewing.shown_ms);
    if (viewing.shown_ms >= limitMs) this.#end(true);
  }

  /** @param {boolean} mayReturn Whether the trial is still unanswered. */
  stop(mayReturn) {
    cancelAnimationFrame(this.#frame);
    if (mayReturn) this.#interrupt();
    else if (this.#had) this.#storage.remove("");
    this.#had = this.#paintedAt = null;
  }

  #count(now) {
    this.#frame = requestAnimationFrame((next) => this.#count(next));
    if (isDialogOpen()) return;
    // The time runs out unless an interruption is reported, and a browser that is cut off cannot report anything.
    if (this.#paintedAt === null) this.#tell(limitMs);
    const frameMs = Math.max(0, now - (this.#paintedAt ?? now));
    this.#had.ms += frameMs;
    this.#paintedAt = now;
    // The frame nearest to the limit ends it. After a stall, the next frame is an ordinary one again.
    if (this.#had.ms + Math.min(frameMs, 17) / 2 >= (limitMs ?? Infinity)) this.#end(false);
  }

  #end(wasElsewhere) {
    cancelAnimationFrame(this.#frame);
    this.#had.isOver = true;
    this.#paintedAt = null;
    this.#onOver(wasElsewhere);
    this.#save();
  }

  #interrupt() {
    if (!this.#had) return;
    const wasRunning = this.#paintedAt !== null;
    this.#had.ms = this.#shownMs;
    this.#paintedAt = null;
    this.#save();
    if (wasRunning) this.#tell(Math.round(this.#had.ms));
  }

  /** The clock stops behind a dialog, so the items must not show through. */
  #coverBehindDialog() {
    byId("stage").classList.toggle("is-covered", isTimed && Boolean(this.#had) && isDialogOpen());
  }

  /** Practice trials have negative ids, which come again after a reload. */
  get #isPractice() {
    return this.#had.trial < 0;
  }

  #tell(ms) {
    if (limitMs && !this.#isPractice) this.#report({ trial: this.#had.trial, shown_ms: ms, viewer: this.#had.viewer });
  }

  #save() {
    if (!this.#isPractice && (isTimed || this.#countsPlays)) this.#storage.set("", this.#had);
  }
}
