/** Export: a tick is saved at once, and the text and the figures follow it in place. */
import "./copy.js";
import { refreshRegions, sleep } from "./live.js";

const POLL_MS = 2_000;
// However large the study, an open page takes at most a tenth of one server thread.
const PAUSE_FACTOR = 10;

const reported = document.getElementById("reported");
const figures = document.getElementById("figures");
const preview = figures.querySelector(".preview");
const [image, failure] = preview.children;

/** The ticks that the server has yet to confirm, by kind of result. */
const unsaved = new Map();
let chosenFigure = "";
/** Requests go one at a time, so that an older reply never replaces a newer one. */
let lastRequest = Promise.resolve();
const inTurn = (request) => (lastRequest = lastRequest.then(request).catch(console.warn));

async function save(box, isReported) {
  const headers = { "Content-Type": "application/json", "X-CSRFToken": reported.querySelector("[name=csrfmiddlewaretoken]").value };
  const body = JSON.stringify({ reported: { [box.name]: isReported } });
  const isSaved = await fetch(reported.dataset.url, { method: "POST", headers, body }).then(({ ok }) => ok, () => false);
  document.getElementById("not-saved").hidden = isSaved;
  if (unsaved.get(box.name) === isReported) unsaved.delete(box.name);
  if (!isSaved) box.checked = box.defaultChecked;
  await refresh();
}

async function refresh() {
  await refreshRegions(location.href);
  for (const box of reported.querySelectorAll("[type=checkbox]")) box.checked = unsaved.get(box.name) ?? box.defaultChecked;
  const radios = [...figures.querySelectorAll("[name=figure]")];
  const radio = radios.find(({ value }) => value === chosenFigure) ?? radios[0];
  if (radio) radio.checked = true;
  showFigure();
}

function showFigure() {
  const radio = figures.querySelector("[name=figure]:checked");
  document.getElementById("figure").hidden = !radio;
  if (!radio) return;
  for (const select of figures.querySelectorAll("[name=colour], [name=layout]")) {
    select.closest(".field").hidden = !radio.dataset.options.includes(select.name);
  }
  const query = new URLSearchParams(new FormData(figures));
  query.set("format", "png");
  // With the run in its address, a renewed result is drawn again.
  query.set("preview", radio.dataset.run);
  const address = `${figures.action}?${query}`;
  if (image.src === address) return;
  preview.ariaBusy = "true";
  image.src = address;
}

function endLoading({ type }) {
  preview.ariaBusy = "false";
  image.hidden = type === "error";
  failure.hidden = type !== "error";
}

image.addEventListener("load", endLoading);
image.addEventListener("error", endLoading);
reported.addEventListener("change", ({ target: box }) => {
  const isReported = box.checked;
  unsaved.set(box.name, isReported);
  inTurn(() => save(box, isReported));
});
figures.addEventListener("change", ({ target }) => {
  if (target.name === "figure") chosenFigure = target.value;
  showFigure();
});

showFigure();
for (let spent = 0; ; ) {
  await sleep(Math.max(POLL_MS, PAUSE_FACTOR * spent));
  if (document.hidden || !document.querySelector("[data-may-change]")) continue;
  const started = performance.now();
  await inTurn(refresh);
  spent = Math.min(performance.now() - started, 6_000);
}
