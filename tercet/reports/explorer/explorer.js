import { EXPLORER_MARKUP, PANEL_MARKUP } from "./markup.js";
import { ThumbnailMap } from "./thumbnail_map.js";

const N_NEIGHBOURS = 6;
const MENUS = ["colour", "x", "y"];

/** @typedef {{id: number, name: string, caption?: string, thumbnail_url?: string}} Item An item with a caption is drawn as that text. */
/** @typedef {{items: Item[], titles: string[], maps: ?number[][][], regions: ?number[][][], predicted: boolean[], colourings: object}} Maps */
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
    root.querySelector("[data-line-hint]").textContent =
      `This map has one dimension, so only left to right counts. The heights keep the ${root.dataset.noun ?? "item"}s apart.`;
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

  #build() {
    const { titles, maps, colourings } = this.#data;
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
    const axes = maps[0].find(Boolean).map((_, axis) => axis + 1);
    ["x", "y"].forEach((name, index) => {
      this.#field(name).replaceChildren(...axes.map((axis) => new Option(`x${axis}`, axis)));
      this.#field(name).selectedIndex = Math.min(index, axes.length - 1);
    });
    for (const tool of this.#root.querySelectorAll("[data-tool]")) {
      tool.hidden = tool.dataset.tool === "colour" ? !columns.length : axes.length < 3;
    }
  }

  #render(changed) {
    const { items, maps, regions, predicted, colourings } = this.#data;
    const fields = { x: this.#field("x"), y: this.#field("y") };
    const isLine = fields.x.length === 1;
    if (!isLine && fields.x.value === fields.y.value) {
      const other = fields[changed === "x" ? "y" : "x"];
      other.selectedIndex = other.selectedIndex ? 0 : 1;
    }
    const [x, y] = [fields.x.selectedIndex, fields.y.selectedIndex];
    const colouring = colourings[this.#field("colour").value];
    this.#panels.forEach(({ map }, number) => {
      const points = items.flatMap(({ name, caption: label, thumbnail_url: url }, index) => {
        const [position, region] = [maps[number][index], regions?.[index]];
        if (!position) return [];
        const planar = region && (isLine ? [region[0][0], 0, 0] : [region[x][x], region[x][y], region[y][y]]);
        const look = { colour: colouring?.colours[index], symbol: colouring?.symbols[index], region: planar, isPredicted: predicted[index] };
        return { index, name, label, url, x: position[x], y: isLine ? 0 : position[y], ...look };
      });
      map.show(points, isLine);
    });
    this.#renderLegend(colouring);
    this.#root.querySelector("[data-line-hint]").hidden = !isLine;
    this.#pick(this.#pickedId, false);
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
    const { items, maps, predicted } = this.#data;
    const index = items.findIndex((item) => item.id === id);
    this.#pickedId = id;
    this.#listeners.onChange?.(this.#listChoices(items[index]));
    if (fillsSearch) this.#field("find").value = items[index]?.name ?? "";
    this.#panels.forEach(({ element, map }, number) => {
      const neighbours = maps[number][index] ? findNeighbours(maps[number], index) : [];
      map.pick(neighbours.length ? [index, ...neighbours] : []);
      element.querySelector(".neighbours").replaceChildren(...neighbours.map((other) => makeNeighbour(items[other])));
      const idle = isMiss ? "No item has that name." : "Click an item for its neighbours.";
      const remark = predicted[index] ? ", whose place is predicted from its features" : "";
      const found = neighbours.length ? `Nearest to ${items[index].name}${remark}:` : `${items[index]?.name} is not on this map.`;
      element.querySelector("[role=status]").textContent = index < 0 ? idle : found;
    });
  }
}

/** In all dimensions, not only the two shown. */
function findNeighbours(positions, index) {
  const gaps = positions.flatMap((position, other) =>
    position && other !== index ? [[Math.hypot(...position.map((value, axis) => value - positions[index][axis])), other]] : [],
  );
  return gaps.sort((a, b) => a[0] - b[0]).slice(0, N_NEIGHBOURS).map(([, other]) => other);
}

function makeNeighbour({ id, name, thumbnail_url: src }) {
  const button = make("button", { type: "button", title: name });
  button.dataset.pick = id;
  if (src) button.append(make("img", { src, alt: "" }));
  button.append(make("span", { textContent: name }));
  const entry = make("li");
  entry.append(button);
  return entry;
}
