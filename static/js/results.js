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
const { views = [], scroll } = recallPage();
let isReloading = false;

addEventListener("pagehide", () => {
  rememberPage({ views: [...explorers.values()].map(({ view }) => view), scroll: isReloading ? scrollY : undefined });
});

/** A refreshing map changes in place, so that it keeps its zoom. Other pages show a new result by reloading. */
async function showResults() {
  isReloading = listResults() !== resultsAtLoad;
  if (isReloading) return location.assign(location.pathname + location.search);
  for (const [number, [root, explorer]] of [...explorers].entries()) {
    const url = root.dataset.mapsUrl ?? root.closest(".live-map")?.querySelector("[data-live-map]")?.dataset.liveMap;
    if (url) await explorer.load(url, explorer.view ? undefined : views[number]);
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
