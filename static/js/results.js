import "./copy.js";
import { refreshRegions, sleep } from "./live.js";
import { showHeatmap } from "./maps/heatmap.js";
import { recallPage, rememberPage } from "./maps/page_memory.js";
import { RunExplorer } from "./maps/run_explorer.js";

const POLL_MS = 3_000;
const ACTIVE_POLL_MS = 1_000;
// However large the study, an open page takes at most a tenth of one server thread.
const PAUSE_FACTOR = 10;

const explorers = new Map([...document.querySelectorAll(".explorer")].map((root) => [root, new RunExplorer(root)]));
const listResults = () => [...document.querySelectorAll("[data-result]")].map(({ dataset }) => dataset.result).join();
const resultsAtLoad = listResults();
// A card may hold two methods' maps, and cards come and go, so a view is remembered by method.
const listMethods = (root) => root.dataset.methods?.split(" ") ?? [];
const { views = {}, scroll } = recallPage();
let isReloading = false;

addEventListener("pagehide", () => {
  for (const [root, { view }] of explorers) if (view) for (const method of listMethods(root)) views[method] = view;
  rememberPage({ views, scroll: isReloading ? scrollY : undefined });
});

/** The overview's map changes in place, so that it keeps its zoom. Other pages show a new result by reloading. */
async function showResults() {
  isReloading = listResults() !== resultsAtLoad;
  if (isReloading) return location.assign(location.pathname + location.search);
  for (const [root, explorer] of explorers) {
    const url = root.dataset.mapsUrl ?? root.closest(".map-card, .live-map")?.querySelector("[data-live-map]")?.dataset.liveMap;
    if (url) await explorer.load(url, listMethods(root).map((method) => views[method]).find(Boolean));
  }
}

document.querySelectorAll("[data-heatmap-url]").forEach(showHeatmap);
await showResults().catch(console.warn);
// The browser cannot do this itself, since the maps arrive after the page.
if (scroll) scrollTo(0, scroll);

const live = document.querySelector("[data-live-url]");
for (let spent = 0; live; ) {
  await sleep(Math.max(document.querySelector("[data-active]") ? ACTIVE_POLL_MS : POLL_MS, PAUSE_FACTOR * spent));
  if (document.hidden) continue;
  const started = performance.now();
  await refreshRegions(live.dataset.liveUrl || location.href).then(showResults).catch(console.warn);
  spent = Math.min(performance.now() - started, 6_000);
}
