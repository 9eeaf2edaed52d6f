import { config } from "./config.js";

/** JSON values under one prefix in localStorage, or in memory where the browser blocks or fills it. */
export class Storage {
  #memory = new Map();
  #prefix;

  /** @param {string} prefix */
  constructor(prefix) {
    this.#prefix = prefix;
  }

  static get isBlocked() {
    const probe = new Storage("tercet/probe");
    probe.set("", true);
    const { isDurable } = probe;
    probe.remove("");
    return !isDurable && !config.preview;
  }

  /** Whether everything held would survive a reload. */
  get isDurable() {
    return this.#memory.size === 0;
  }

  /** @param {string} key */
  get(key) {
    return this.#memory.get(key) ?? attempt(() => JSON.parse(localStorage.getItem(this.#prefix + key)));
  }

  /** @param {string} key @param {unknown} value */
  set(key, value) {
    this.#memory.set(key, value);
    attempt(() => {
      localStorage.setItem(this.#prefix + key, JSON.stringify(value));
      this.#memory.delete(key);
    });
  }

  /** @param {string} key */
  remove(key) {
    this.#memory.delete(key);
    attempt(() => localStorage.removeItem(this.#prefix + key));
  }

  clear() {
    for (const key of this.#listKeys()) this.remove(key);
  }

  values() {
    return this.#listKeys().map((key) => this.get(key)).filter(Boolean);
  }

  #listKeys() {
    const stored = (attempt(() => Object.keys(localStorage)) ?? [])
      .filter((key) => key.startsWith(this.#prefix))
      .map((key) => key.slice(this.#prefix.length));
    return [...new Set([...stored, ...this.#memory.keys()])];
  }
}

function attempt(action) {
  try {
    // A preview leaves nothing behind, in the browser either.
    return config.preview ? null : action();
  } catch {
    return null;
  }
}
