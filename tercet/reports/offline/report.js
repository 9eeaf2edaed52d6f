import { Explorer } from "../explorer/explorer.js";

const { sections, thumbnails } = JSON.parse(document.getElementById("data").textContent);

for (const root of document.querySelectorAll(".explorer")) {
  const section = sections[root.dataset.section];
  // A picture is in the file once, however many sections show it.
  for (const item of section.items) item.thumbnail_url = thumbnails[item.thumbnail];
  new Explorer(root).show(section);
}
