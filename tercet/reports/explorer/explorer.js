/* global d3 */
import { EXPLORER_MARKUP, PANEL_MARKUP } from "./markup.js";
import { describeNeighbour, findNeighbours } from "./neighbours.js";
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
      const id = target.closest("[data-pick]")?.dataset.pick;
      if (!id) return;
      this.#pick(Number(id));
      this.#field("find").focus();
    });
  }

  /** @param {Maps} data @param {View} [view] */
  show(data, view) {
    this.#data = data;
    this.#root.hidden = false;
    this.#root.querySelector("datalist").replaceChildren(...this.#data.items.map(({ name }) => new Option("", name)));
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
      element.querySelector("canvas").ariaLabel = `${title}: map of the items. Arrow keys move it.`;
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
      menu.replaceChildren(...Array.from({ length: nAxes }, (_, axis) => new Option(`x${axis + 1}`, axis + 1)));
      menu.selectedIndex = Math.min(chosen, nAxes - 1);
      menu.closest("[data-tool]").hidden = nAxes < 3;
    });
    // With the menus hidden, nobody could undo a swap.
    if (nAxes === 2) [this.#field("x").selectedIndex, this.#field("y").selectedIndex] = [0, 1];
  }

  #render(changed) {
    const { items, maps, predicted, colourings } = this.#data;
    const isLine = this.#nAxes === 1;
    if (!isLine && this.#field("x").value === this.#field("y").value) {
      const other = this.#field(changed === "x" ? "y" : "x");
      other.selectedIndex = other.selectedIndex ? 0 : 1;
    }
    const [x, y] = this.#shownAxes;
    const colouring = colourings[this.#field("colour").value];
    this.#panels.forEach(({ element, map }, number) => {
      const points = items.flatMap(({ name, caption: label, thumbnail_url: url }, index) => {
        const position = maps[number][index];
        if (!position) return [];
        const look = { colour: colouring?.colours[index], symbol: colouring?.symbols[index], isPredicted: predicted[index] };
        return { index, name, label, url, x: position[x], y: isLine ? 0 : position[y], ...look };
      });
      map.show(points, isLine);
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
      entry.firstChild.style[symbol ? "color" : "background"] = colour;
      return entry;
    });
    Object.assign(this.#root.querySelector(".legend"), { hidden: !colouring }).replaceChildren(...entries);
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
      const entries = neighbours.map((other, rank) => makeNeighbour(items[other], describeNeighbour(nearest, index, rank)));
      element.querySelector(".neighbours").replaceChildren(...entries);
      setHint(element.querySelector("[data-uncertainty-hint]"), isOnMap ? this.#explainUncertainty() : "");
      const idle = isMiss ? "No item has that name." : `Click an item for its neighbours${regions ? ", and how sure its place is" : ""}.`;
      const remark = predicted[index] ? ", whose place is predicted from its features" : "";
      const found = isOnMap ? `Nearest to ${items[index].name}${remark}:` : `${items[index]?.name} is not on this map.`;
      element.querySelector("[role=status]").textContent = index < 0 ? idle : found;
    });
  }

  #explainUncertainty() {
    const sentences = [];
    if (this.#data.nearest) {
      sentences.push("Under each is its distance with a 95% interval, where an average pair has 1, and the probability that it is truly the nearest.");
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

/** @param {Item} item @param {string[]} lines */
function makeNeighbour({ id, name, thumbnail_url: src }, lines) {
  const button = make("button", { type: "button", title: name });
  button.dataset.pick = id;
  if (src) button.append(make("img", { src, alt: "" }));
  button.append(make("span", { textContent: name }));
  const entry = make("li");
  entry.append(button, ...lines.map((line) => make("small", { textContent: line })));
  return entry;
}
