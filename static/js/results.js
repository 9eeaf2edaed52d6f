import "./copy.js";
import { keepCurrent } from "./live.js";
import { showHeatmap } from "./maps/heatmap.js";
import { recallPage, rememberPage } from "./maps/page_memory.js";
import { RunExplorer } from "./maps/run_explorer.js";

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

await keepCurrent(showResults);
