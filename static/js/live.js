import { Idiomorph } from "../vendor/idiomorph/idiomorph.esm.js";

const TIMEOUT_MS = 30_000;
const POLL_MS = 3_000;
const ACTIVE_POLL_MS = 1_000;
// However large the study, an open page takes at most a tenth of one server thread.
const PAUSE_FACTOR = 10;

/** The markup last put into each region. CSRF tokens differ in every reply, so they are left out. */
const shown = new Map();

/** Refresh a page that has a `data-live-url` for as long as it is open, and call `then` after each time. */
export async function keepCurrent(then) {
  const live = document.querySelector("[data-live-url]");
  for (let spent = 0; live; ) {
    await sleep(Math.max(document.querySelector("[data-active]") ? ACTIVE_POLL_MS : POLL_MS, PAUSE_FACTOR * spent));
    if (document.hidden) continue;
    const started = performance.now();
    await refreshRegions(live.dataset.liveUrl || location.href).then(then).catch(console.warn);
    spent = Math.min(performance.now() - started, 6_000);
  }
}

/** Bring each `data-live` region of the page up to its version at `url`, where that differs. */
export async function refreshRegions(url) {
  const fresh = new DOMParser().parseFromString(await fetchPage(url), "text/html");
  for (const region of fresh.querySelectorAll("[data-live]")) {
    const current = document.querySelector(`[data-live="${region.dataset.live}"]`);
    const markup = describe(region);
    if (current && markup !== (shown.get(region.dataset.live) ?? describe(current))) update(current, region);
    shown.set(region.dataset.live, markup);
  }
}

/** A page that cannot refresh says so, since it would otherwise pass for current. */
async function fetchPage(url) {
  let fault = "unreachable";
  try {
    const response = await fetch(url, { redirect: "manual", cache: "no-store", signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (response.type === "opaqueredirect") fault = "logged-out";
    else if (response.status === 404) fault = "gone";
    if (!response.ok) throw new Error(`The server answered ${response.status}.`);
    const page = await response.text();
    fault = null;
    return page;
  } finally {
    for (const notice of document.querySelectorAll("[data-fault]")) notice.hidden = notice.dataset.fault !== fault;
  }
}

/** Elements change in place, so the reader keeps the focus, open details, unsent choices and how far a table is scrolled. */
function update(current, fresh) {
  const button = current.querySelector("button:focus");
  const before = button?.outerHTML;
  const callbacks = {
    beforeAttributeUpdated: (name, _, change) => name !== "open" || change !== "remove",
    beforeNodeMorphed: (node) => !(node instanceof HTMLSelectElement && isChanged(node)),
  };
  Idiomorph.morph(current, fresh.childNodes, { morphStyle: "innerHTML", callbacks });
  // "Cancel" may have become "Repeat", which a key that was about to be pressed must not start.
  if (button?.outerHTML !== before) button.blur();
}

function isChanged({ options, selectedIndex }) {
  return selectedIndex !== Math.max(0, [...options].findIndex((option) => option.defaultSelected));
}

function describe(region) {
  return region.innerHTML.replaceAll(/name="csrfmiddlewaretoken" value="\w+"/g, "");
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
