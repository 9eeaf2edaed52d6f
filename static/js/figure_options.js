const listMenus = (root) => root.querySelectorAll(".figure-menu");

/** Give the links in each menu of `root` the width and layout that are chosen in it. */
export function applyFigureOptions(root = document) {
  for (const menu of listMenus(root)) {
    for (const link of menu.querySelectorAll("a[data-figure]")) {
      const url = new URL(link.href);
      for (const { name, value } of menu.querySelectorAll("[data-figure-option]")) url.searchParams.set(name, value);
      link.href = url;
    }
  }
}

document.addEventListener("change", ({ target }) => target.matches("[data-figure-option]") && applyFigureOptions());
// A browser may restore a menu's choice without saying so, and a live update may have reset the links.
document.addEventListener("toggle", ({ target }) => target.matches(".figure-menu") && applyFigureOptions(), true);

document.addEventListener("click", ({ target }) => {
  for (const menu of listMenus(document)) menu.open &&= menu.contains(target);
});

document.addEventListener("keydown", ({ key, target }) => {
  const menu = key === "Escape" && target.closest(".figure-menu[open]");
  if (!menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});
