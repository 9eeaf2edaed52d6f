// The site serves tercet/reports/explorer under /static/explorer.
import { Explorer } from "../../explorer/explorer.js";
import { applyFigureOptions } from "../figure_options.js";
import { showItem } from "../viewer.js";

/** @typedef {import("../../explorer/explorer.js").View & {url: string}} RunView */

/** The explorer on the site: it fetches a run's maps, opens items, and keeps the figure's links in step. */
export class RunExplorer {
  #root;
  #explorer;

  /** @param {HTMLElement} root */
  constructor(root) {
    this.#root = root;
    this.#explorer = new Explorer(root, {
      onClick: (item) => showItem(item.thumbnail_url),
      onChange: (choices) => this.#updateLinks(choices),
    });
  }

  /** @param {string} url @param {RunView} [view] */
  async load(url, view) {
    if (url === this.#root.dataset.shown) return;
    const address = new URL(url, location.href);
    address.searchParams.set("packed", "true");
    const response = await fetch(address);
    if (!response.ok) return;
    // Another run's map is turned differently, so the same zoom would show other items.
    if (view && view.url !== url) view = { ...view, zooms: [] };
    this.#explorer.show(await response.json(), view);
    this.#root.dataset.shown = url;
  }

  /** What the reader has chosen, once there is a map. @returns {RunView | undefined} */
  get view() {
    const url = this.#root.dataset.shown;
    return url ? { ...this.#explorer.view, url } : undefined;
  }

  /** The downloads show what the page shows. @param {Object<string, string>} choices */
  #updateLinks(choices) {
    for (const link of this.#root.querySelectorAll(".figure-links a")) {
      const query = new URL(this.#root.dataset.mapsUrl ?? "?", location.href).searchParams;
      for (const [name, value] of Object.entries(choices)) query.set(name, value);
      link.search = query;
    }
    applyFigureOptions(this.#root);
  }
}
