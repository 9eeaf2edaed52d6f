/** @typedef {import("./explorer.js").Item} Item */

const create = (tag, properties) => Object.assign(document.createElement(tag), properties);

/**
 * Fill the card about the chosen item. Without a status it is closed.
 * @param {HTMLElement} card
 * @param {{item?: Item, status: string, neighbours: {item: Item, lines: string[]}[], hint: string}} details
 */
export function showDetails(card, { item, status, neighbours, hint }) {
  card.classList.toggle("is-open", Boolean(status));
  const picture = Object.assign(card.querySelector(".map-chosen img"), { hidden: !item || !hasPicture(item) });
  if (!picture.hidden) picture.src = item.thumbnail_url;
  const announced = card.querySelector("[role=status]");
  // A live map refreshes, and must neither say the same again nor take the keyboard's place.
  if (announced.textContent !== status) announced.textContent = status;
  const focused = card.querySelector("[data-pick]:focus")?.dataset.pick;
  card.querySelector(".neighbours").replaceChildren(...neighbours.map(makeNeighbour));
  if (focused) (card.querySelector(`[data-pick="${focused}"]`) ?? card.querySelector("button")).focus({ preventScroll: true });
  Object.assign(card.querySelector("[data-uncertainty-hint]"), { textContent: hint, hidden: !hint });
}

/** @param {Item} item */
function hasPicture({ caption, thumbnail_url: url }) {
  return Boolean(url) && !caption;
}

function makeNeighbour({ item, lines }) {
  const button = create("button", { type: "button", title: item.name });
  button.dataset.pick = item.id;
  // The site finds an item's text or sound by its thumbnail, also where that is only the name again.
  if (item.thumbnail_url) button.append(create("img", { src: item.thumbnail_url, alt: "", hidden: !hasPicture(item) }));
  button.append(create("span", { textContent: item.caption || item.name, dir: "auto" }));
  button.append(...lines.map((line) => create("small", { textContent: line })));
  const entry = create("li");
  entry.append(button);
  return entry;
}
