import { config, say } from "./config.js";

/** In the order of the task's places. @param {import("./session.js").Trial} trial */
export const listItems = (trial) => {
  if (trial.options) return [trial.target, ...trial.options];
  return trial.items ?? config.task.places.map((place) => trial[place]);
};

/**
 * @typedef {object} Medium One of the modules in `media`.
 * @property {(item: object, options: {label: string, suffix: string, signal: AbortSignal}) => Promise<HTMLElement>} load
 *   Resolves once the item can be shown at once. `suffix` goes after its address, and `signal` says when to release it.
 * @property {number} [nHeld] For how many trials to hold items, if not for all.
 * @property {boolean} [isUnsupported] Whether this browser cannot show them.
 * @property {typeof import("./playing/loops.js").Loops} [Playback] For items that must be played before an answer.
 */

/** Loads trials' items in the order in which they are needed. */
export class TrialItems {
  /** @type {Map<number, {loading: ?Promise<HTMLElement[]>, release: AbortController}>} */
  #held = new Map();
  #medium;
  #nRetries = 0;
  #trials = [];

  /** @param {Medium} medium */
  constructor(medium) {
    this.#medium = medium;
  }

  /** Resolves to all of them, in the order of the places. @param {import("./session.js").Trial} trial */
  load(trial) {
    return this.#held.get(trial.id)?.loading ?? this.#fetch(trial, "");
  }

  /** A new address gets past a request that hangs, which the browser would otherwise wait for. */
  retry(trial) {
    this.#fetch(trial, `?retry=${++this.#nRetries}`);
  }

  /** One trial after another, so that later ones never slow the one on screen. */
  async preload(all) {
    const trials = (this.#trials = all.slice(0, this.#medium.nHeld));
    for (const [id, { release }] of this.#held) {
      if (trials.some((trial) => trial.id === id)) continue;
      this.#held.delete(id);
      release.abort();
    }
    try {
      for (const trial of trials) if (trials === this.#trials) await this.load(trial);
    } catch {
      // The trial asks again when its turn comes, and shows the failure then.
    }
  }

  #fetch(trial, suffix) {
    const held = this.#held.get(trial.id) ?? { release: new AbortController() };
    const load = (item, position) => this.#medium.load(item, { label: say(config.task.places[position]), suffix, signal: held.release.signal });
    const loading = (held.loading = Promise.all(listItems(trial).map(load)));
    this.#held.set(trial.id, held);
    loading.catch(() => held.loading === loading && (held.loading = null));
    return loading;
  }
}
