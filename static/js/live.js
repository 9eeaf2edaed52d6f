const TIMEOUT_MS = 30_000;

/** The markup last put into each region. CSRF tokens differ in every reply, so they are left out. */
const shown = new Map();

/** Replace each `data-live` region of the page with its current version from `url`, where that differs. */
export async function refreshRegions(url) {
  const fresh = new DOMParser().parseFromString(await fetchPage(url), "text/html");
  for (const region of fresh.querySelectorAll("[data-live]")) {
    const current = document.querySelector(`[data-live="${region.dataset.live}"]`);
    const markup = describe(region);
    if (current && markup !== (shown.get(region.dataset.live) ?? describe(current))) replace(current, region);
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

/** The reader keeps their place: the focus, open details, choices not yet sent, and how far a table is scrolled. */
function replace(current, fresh) {
  const name = (element) => element.id || element.ariaLabel || element.textContent;
  const focused = current.contains(document.activeElement) && document.activeElement;
  const opened = [...current.querySelectorAll("details[open]")].map(name);
  const offsets = [...current.querySelectorAll(".scrolls")].map(({ scrollLeft }) => scrollLeft);
  const chosen = [...current.querySelectorAll("select[id]")].filter(isChanged).map(({ id, value }) => [id, value]);
  current.replaceChildren(...fresh.childNodes);
  for (const [id, value] of chosen) {
    const option = [...(document.getElementById(id)?.options ?? [])].find((one) => one.value === value);
    if (option) option.selected = true;
  }
  for (const details of current.querySelectorAll("details")) details.open ||= opened.includes(name(details));
  current.querySelectorAll(".scrolls").forEach((table, index) => (table.scrollLeft = offsets[index] ?? 0));
  if (!focused) return;
  [...current.querySelectorAll(focused.tagName)].find((other) => name(other) === name(focused))?.focus({ preventScroll: true });
}

function isChanged({ options, selectedIndex }) {
  return selectedIndex !== Math.max(0, [...options].findIndex((option) => option.defaultSelected));
}

function describe(region) {
  return region.innerHTML.replaceAll(/name="csrfmiddlewaretoken" value="\w+"/g, "");
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
