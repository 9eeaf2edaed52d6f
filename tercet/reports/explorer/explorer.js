/* global d3 */
import { showDetails } from "./details.js";
import { EXPLORER_MARKUP, PANEL_MARKUP } from "./markup.js";
import { describeNeighbour, findNeighbours } from "./neighbours.js";
import { adaptColour, onSchemeChange } from "./palette.js";
import { measureRegion } from "./regions.js";
import { ThumbnailMap } from "./thumbnail_map.js";

const MENUS = ["colour", "x", "y"];

/** @typedef {{id: number, name: string, caption?: string, thumbnail_url?: string}} Item An item with a caption is drawn as that text. */
/**
 * @typedef {object} Maps
 * @property {Item[]} items
 * @property {string[]} titles
 * @property {?number[][][]} maps
 * @property {?import("./regions.js").PackedRegions} regions
 * @property {?import("./neighbours.js").Nearest} nearest
 * @property {boolean[]} predicted
 * @property {object} colourings
 */
/** @typedef {{menus: Object<string, string>, search: string, isSearching: boolean, pickedId: ?number, zooms: object[]}} View */

const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const nameAxis = (axis) => `Dimension ${axis + 1}`;

let nExplorers = 0;

/** Linked maps of the same items, with search, colours, axes and neighbours. The site and the offline report share it. */
export class Explorer {
  #root;
  #listeners;
  #data;
  #panels = [];
  #pickedId = null;

  /**
   * @param {HTMLElement} root
   * @param {{onClick?: (item: Item) => void, onChange?: (choices: Object<string, string>) => void}} listeners
   */
  constructor(root, listeners = {}) {
    this.#root = root;
    this.#listeners = listeners;
    root.insertAdjacentHTML("afterbegin", EXPLORER_MARKUP);
    const listId = `explorer-names-${++nExplorers}`;
    root.querySelector("datalist").id = listId;
    this.#field("find").setAttribute("list", listId);
    for (const name of MENUS) this.#field(name).addEventListener("change", () => this.#render(name));
    this.#field("find").addEventListener("input", () => this.#find(false));
    this.#field("find").addEventListener("keydown", ({ key }) => key === "Enter" && this.#find(true));
    (root.closest("[data-linked]") ?? root).addEventListener("click", ({ target }) => {
      const button = target.closest("[data-pick], [data-unpick]");
      if (!button) return;
      const panel = button.closest(".panel");
      // The button is about to go, and the keyboard's place with it.
      (panel ?? root).querySelector("canvas").focus({ preventScroll: Boolean(panel) });
      this.#pick(button.dataset.pick ? Number(button.dataset.pick) : null);
    });
    root.addEventListener("keydown", ({ key, target }) => {
      if (key !== "Escape" || !target.closest(".panel")) return;
      target.closest(".panel").querySelector("canvas").focus({ preventScroll: true });
      this.#pick(null);
    });
    onSchemeChange(() => this.#data && this.#render());
  }

  /** @param {Maps} data @param {View} [view] */
  show(data, view) {
    const hasSameItems = data.items.length === this.#data?.items.length && data.items.every(({ id }, at) => id === this.#data.items[at].id);
    if (!hasSameItems) this.#root.querySelector("datalist").replaceChildren(...data.items.map(({ name }) => new Option("", name)));
    this.#data = data;
    this.#root.hidden = false;
    if (!this.#panels.length) this.#build();
    this.#listAxes();
    if (view) this.#restore(view);
    this.#render();
  }

  /** What the reader has chosen. @returns {View} */
  get view() {
    const chosen = MENUS.map((name) => this.#field(name)).filter((menu) => menu.length > 1);
    return {
      menus: Object.fromEntries(chosen.map(({ name, value }) => [name, value])),
      search: this.#field("find").value,
      isSearching: document.activeElement === this.#field("find"),
      pickedId: this.#pickedId,
      zooms: this.#panels.map(({ map }) => map.zoom),
    };
  }

  /** @param {View} view */
  #restore(view) {
    for (const [name, value] of Object.entries(view.menus)) {
      // The new result may have fewer axes, and the labels may have been replaced.
      if ([...this.#field(name).options].some((option) => option.value === value)) this.#field(name).value = value;
    }
    this.#field("find").value = view.search;
    if (view.isSearching) this.#field("find").focus({ preventScroll: true });
    this.#pickedId = view.pickedId;
    view.zooms.forEach((zoom, number) => (this.#panels[number].map.zoom = zoom));
  }

  #field(name) {
    return this.#root.querySelector(`[name="${name}"]`);
  }

  get #nAxes() {
    return this.#data.maps[0].find(Boolean).length;
  }

  /** Those across and up, from 0. */
  get #shownAxes() {
    return [this.#field("x").selectedIndex, this.#field("y").selectedIndex];
  }

  #build() {
    const { titles, colourings } = this.#data;
    this.#panels = titles.map((title) => {
      const element = make("div", { className: "panel", innerHTML: PANEL_MARKUP });
      Object.assign(element.querySelector("h3"), { textContent: title, hidden: titles.length === 1 });
      element.querySelector("canvas").ariaLabel = `${title}: map of the items. Enter chooses one, and the arrow keys go to the next. Plus and minus zoom.`;
      this.#root.querySelector(".panels").append(element);
      return { element, map: new ThumbnailMap(element, (index) => this.#click(this.#data.items[index])) };
    });
    const columns = Object.keys(colourings);
    this.#field("colour").replaceChildren(new Option("Nothing", ""), ...columns.map((column) => new Option(column, column)));
    this.#field("colour").selectedIndex = Math.min(1, columns.length);
    this.#root.querySelector('[data-tool="colour"]').hidden = !columns.length;
  }

  /** A live map gains and loses dimensions. The reader's choice stays for as long as the map has that axis. */
  #listAxes() {
    const nAxes = this.#nAxes;
    // Replacing the options would close a menu that is open.
    if (this.#field("x").length === nAxes) return;
    ["x", "y"].forEach((name, usual) => {
      const menu = this.#field(name);
      const chosen = menu.length > 1 && menu.selectedIndex < nAxes ? menu.selectedIndex : usual;
      menu.replaceChildren(...Array.from({ length: nAxes }, (_, axis) => new Option(nameAxis(axis), axis + 1)));
      menu.selectedIndex = Math.min(chosen, nAxes - 1);
      menu.closest("[data-tool]").hidden = nAxes < 3;
    });
    // With the menus hidden, nobody could undo a swap.
    if (nAxes === 2) [this.#field("x").selectedIndex, this.#field("y").selectedIndex] = [0, 1];
  }

  #render(changed) {
    const { items, maps, regions, predicted, colourings } = this.#data;
    const isLine = this.#nAxes === 1;
    if (!isLine && this.#field("x").value === this.#field("y").value) {
      const other = this.#field(changed === "x" ? "y" : "x");
      other.selectedIndex = other.selectedIndex ? 0 : 1;
    }
    const [x, y] = this.#shownAxes;
    const colouring = colourings[this.#field("colour").value];
    const colours = new Map(colouring?.legend.map(([, colour]) => [colour, adaptColour(colour)]));
    this.#panels.forEach(({ element, map }, number) => {
      const points = items.flatMap(({ id, name, caption: label, thumbnail_url: url }, index) => {
        const position = maps[number][index];
        if (!position) return [];
        const look = { colour: colours.get(colouring?.colours[index]), symbol: colouring?.symbols[index], isPredicted: predicted[index] };
        return { id, index, name, label, url, x: position[x], y: isLine ? 0 : position[y], ...look };
      });
      setHint(element.querySelector(".map-axis.across"), this.#nAxes > 2 ? nameAxis(x) : "");
      setHint(element.querySelector(".map-axis.up"), this.#nAxes > 2 ? nameAxis(y) : "");
      map.show(points, isLine);
      setHint(element.querySelector("[data-choice-hint]"), `Choose an item for its neighbours${regions ? ", and how sure its place is" : ""}.`);
      setHint(element.querySelector("[data-axes-hint]"), this.#describeAxes(maps[number]));
    });
    this.#renderLegend(colouring);
    this.#pick(this.#pickedId, false);
  }

  #describeAxes(positions) {
    const nAxes = this.#nAxes;
    const noun = this.#root.dataset.noun ?? "item";
    if (nAxes === 1) return `This map has one dimension, so only left to right counts. The heights keep the ${noun}s apart.`;
    if (nAxes === 2) return "";
    const judged = positions.filter((position, index) => position && !this.#data.predicted[index]);
    const variances = d3.transpose(judged).map((values) => d3.variance(values));
    const share = d3.sum(this.#shownAxes, (axis) => variances[axis]) / d3.sum(variances);
    return `These two of the map's ${nAxes} dimensions hold ${Math.round(100 * share)}% of its variance. Neighbours are found in all ${nAxes}.`;
  }

  #listChoices(pickedItem) {
    const choices = {};
    if (this.#field("colour").value) choices.colour = this.#field("colour").value;
    if (this.#field("x").length > 1) Object.assign(choices, { x: this.#field("x").value, y: this.#field("y").value });
    if (pickedItem) choices.item = pickedItem.id;
    return choices;
  }

  #renderLegend(colouring) {
    const entries = (colouring?.legend ?? []).map(([label, colour], number) => {
      const entry = make("li", { textContent: label });
      const symbol = colouring.legend_symbols[number];
      entry.prepend(make("i", symbol && { textContent: symbol, ariaHidden: "true" }));
      entry.firstChild.style[symbol ? "color" : "background"] = adaptColour(colour);
      return entry;
    });
    const legend = Object.assign(this.#root.querySelector(".map-legend"), { hidden: !colouring });
    legend.querySelector("strong").textContent = this.#field("colour").value;
    legend.querySelector("ul").replaceChildren(...entries);
  }

  /** A whole name picks at once; Enter settles for part of one. */
  #find(acceptsPart) {
    const text = this.#field("find").value.trim().toLowerCase();
    const search = (fits) => text && this.#data.items.find(({ name, caption = name }) => fits(name.toLowerCase()) || fits(caption.toLowerCase()));
    const item = search((name) => name === text) || (acceptsPart && search((name) => name.includes(text)));
    this.#pick(item ? item.id : null, false, acceptsPart && text && !item);
  }

  #click(item) {
    this.#pick(item?.id ?? null);
    if (item) this.#listeners.onClick?.(item);
  }

  #pick(id, fillsSearch = true, isMiss = false) {
    const { items, maps, regions, nearest, predicted } = this.#data;
    const index = items.findIndex((item) => item.id === id);
    this.#pickedId = id;
    this.#listeners.onChange?.(this.#listChoices(items[index]));
    if (fillsSearch) this.#field("find").value = items[index]?.name ?? "";
    this.#panels.forEach(({ element, map }, number) => {
      const neighbours = findNeighbours(maps[number], index, nearest);
      const isOnMap = neighbours.length > 0;
      const region = isOnMap && regions ? measureRegion(regions, index, this.#nAxes, this.#shownAxes) : null;
      map.pick(isOnMap ? [index, ...neighbours] : [], region);
      const remark = predicted[index] ? ", whose place is predicted from its features" : "";
      let status = isMiss ? "No item has that name." : "";
      if (index >= 0) status = isOnMap ? `Nearest to ${items[index].name}${remark}:` : `${items[index].name} is not on this map.`;
      showDetails(element.querySelector(".map-details"), {
        item: items[index],
        status,
        neighbours: neighbours.map((other, rank) => ({ item: items[other], lines: describeNeighbour(nearest, index, rank) })),
        hint: isOnMap ? this.#explainUncertainty() : "",
      });
    });
  }

  #explainUncertainty() {
    const sentences = [];
    if (this.#data.nearest) {
      sentences.push("Each has its distance (an average pair has 1) with a 95% interval, and the probability that it is truly the nearest.");
    }
    if (this.#data.regions) {
      sentences.push(this.#nAxes === 1 ? "The bar is the 95% interval of the item's place." : "The ellipse is the 95% region of the item's place.");
    }
    return sentences.join(" ");
  }
}

function setHint(element, text) {
  Object.assign(element, { textContent: text, hidden: !text });
}
