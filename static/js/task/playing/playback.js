import { byId, say } from "../config.js";

/** Counts how often a trial's clips start, and allows an answer once each has reached its end. */
export class Playback {
  /** @type {HTMLMediaElement[]} */
  clips = [];
  #ended = new Set();
  #plays;

  /** @param {import("../trial_view.js").TrialView} view */
  constructor(view) {
    this.view = view;
  }

  /** @param {HTMLMediaElement[]} clips @param {number[]} plays The counts to add to. */
  start(clips, plays) {
    [this.clips, this.#plays] = [clips, plays];
    this.#ended.clear();
    byId("play-first").classList.remove("is-done");
    for (const [position, clip] of clips.entries()) Object.assign(clip, { onended: () => this.finish(position), onerror: () => this.view.fail() });
    if (clips.some((clip) => clip.error)) this.view.fail();
  }

  stop() {
    for (const clip of this.clips) Object.assign(clip, { onended: null, onerror: null, ontimeupdate: null }).pause();
    this.clips = [];
  }

  /** From its start. Resolves to whether it began. */
  async play(position) {
    const [clip, plays] = [this.clips[position], this.#plays];
    if (clip.currentTime) clip.currentTime = 0;
    const hasBegun = await this.resume(position);
    if (hasBegun) plays[position] += 1;
    return hasBegun;
  }

  async resume(position) {
    const clip = this.clips[position];
    try {
      await clip.play();
      return true;
    } catch ({ name }) {
      // An abort is a pause that came before the start.
      if (!this.clips.includes(clip) || name === "AbortError") return false;
      if (name === "NotAllowedError") this.view.complain(say("play_blocked"), say("play"), () => this.unblock(position));
      else this.view.fail();
      return false;
    }
  }

  unblock(position) {
    this.play(position);
  }

  finish(position) {
    if (this.#ended.has(position) || this.#ended.add(position).size < this.clips.length) return;
    byId("play-first").classList.add("is-done");
    this.view.allowAnswer();
  }
}
