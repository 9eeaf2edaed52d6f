/** Give each figure's link the width and layout that are chosen in its card. */
export function applyFigureOptions(card) {
  for (const { name, value } of card.querySelectorAll("[data-figure-option]")) {
    for (const link of card.querySelectorAll("a[data-figure]")) {
      const url = new URL(link.href);
      url.searchParams.set(name, value);
      link.href = url;
    }
  }
}

document.addEventListener("change", ({ target }) => target.matches("[data-figure-option]") && applyFigureOptions(target.closest(".card")));
// A browser may restore a menu's choice without saying so.
addEventListener("pageshow", () => document.querySelectorAll(".card").forEach(applyFigureOptions));
