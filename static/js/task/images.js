import { config, say } from "./config.js";

/** In the order of the task's places. @param {import("./session.js").Trial} trial */
export const listItems = (trial) => trial.items ?? config.task.places.map((place) => trial[place]);

/** Loads trials' images in the order in which they are needed. */
export class TrialImages {
  /** @type {Map<number, Promise<Record<string, HTMLImageElement>>>} */
  #loads = new Map();
  #nRetries = 0;

  /** Resolves once all three can be painted. @param {import("./session.js").Trial} trial */
  load(trial) {
    if (!this.#loads.has(trial.id)) {
      const loading = this.#fetch(trial);
      this.#loads.set(trial.id, loading);
      loading.catch(() => this.#loads.get(trial.id) === loading && this.#loads.delete(trial.id));
    }
    return this.#loads.get(trial.id);
  }

  /** A new address gets past a request that hangs, which the browser would otherwise wait for. */
  retry(trial) {
    this.#loads.set(trial.id, this.#fetch(trial, `?retry=${++this.#nRetries}`));
  }

  /** One trial after another, so that later ones never slow the one on screen. */
  async preload(trials) {
    for (const id of this.#loads.keys()) if (!trials.some((trial) => trial.id === id)) this.#loads.delete(id);
    try {
      for (const trial of trials) await this.load(trial);
    } catch {
      // The trial asks again when its turn comes, and shows the failure then.
    }
  }

  async #fetch(trial, suffix = "") {
    const entries = config.task.places.map(async (place, position) => {
      const image = Object.assign(new Image(), { src: listItems(trial)[position].url + suffix, alt: say(place), draggable: false });
      await image.decode();
      return [place, image];
    });
    return Object.fromEntries(await Promise.all(entries));
  }
}
