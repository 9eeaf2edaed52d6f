/* A thumbnail cannot play a clip or hold a long text, so a click on one shows its item in a corner of the page. */

let items = [];
let wanted = null;

/** It does nothing in a study of images. @param {string} thumbnailUrl */
export async function showItem(thumbnailUrl) {
  const viewer = document.getElementById("viewer");
  if (!viewer) return;
  wanted = thumbnailUrl;
  const find = () => items.find((item) => item.thumbnail_url === thumbnailUrl);
  if (!find()) items = await fetch(viewer.dataset.itemsUrl).then(async (response) => (await response.json()).items ?? [], () => []);
  const item = wanted === thumbnailUrl && find();
  // An imported item may be only a name.
  if (!item || !(item.text || item.seconds)) return;
  const content = item.text ? { textContent: item.text, dir: "auto", tabIndex: 0 } : { src: item.url, controls: true, autoplay: true, playsInline: true };
  viewer.querySelector("[data-item]").replaceChildren(Object.assign(document.createElement(viewer.dataset.tag), content));
  viewer.querySelector("bdi").textContent = item.name;
  viewer.hidden = false;
}

function close() {
  const viewer = document.getElementById("viewer");
  wanted = null;
  viewer?.querySelector("[data-item]").replaceChildren();
  viewer?.setAttribute("hidden", "");
}

// Before the page's own listeners, which may replace what was clicked.
document.addEventListener("click", (event) => {
  const { target } = event;
  if (!document.getElementById("viewer")) return;
  if (target.matches("#viewer button")) return close();
  const thumbnail = target.matches("img") ? target : target.closest(":is(.gallery, .neighbours) :is(a, button)")?.querySelector("img");
  if (!thumbnail) return;
  if (target.closest(".gallery a")) event.preventDefault();
  showItem(thumbnail.getAttribute("src"));
}, true);
document.addEventListener("keydown", ({ key }) => key === "Escape" && close());
