import { refreshRegions } from "./live.js";
import { count, listLines, say, sendTable } from "./table_forms.js";

const N_SKIPPED_SHOWN = 5;

const describeList = ({ n_queries, n_repeats, n_passes }) =>
  `Your list has ${count(n_queries, "query", "queries")}.` +
  (n_passes ? ` Everyone is asked all of them ${count(n_passes, "time")}.` : n_repeats ? ` ${count(n_repeats, "repeat")} left out.` : "");
const describeCoverage = (name, { n_queries, n_shared_queries: n_shared }) =>
  `${name} answers ${count(n_queries, "query", "queries")}, of which this study has ${n_shared.toLocaleString("en")}.`;
const SENTENCES = {
  labels: ({ n_labelled, columns, unmatched_lines: lines }) =>
    `${count(n_labelled, "item")} labelled with: ${columns.join(", ")}.` +
    (lines.length ? ` No single item fits ${listLines(lines)}.` : ""),
  model: ({ name, n_items, notes, missing_items: missing, coverage }) =>
    [coverage ? describeCoverage(name, coverage) : `${name} has ${count(n_items, "item")}.`, ...notes].join(" ") +
    (missing.length ? ` It lacks ${missing.length}${missing.length > 10 ? ". The link beside its name lists them" : `: ${missing.join(", ")}`}.` : ""),
  features: ({ source, n_features, notes }) =>
    [`Maps now use ${count(n_features, "feature")} from ${source}.`, ...notes].join(" "),
  placed: ({ added, skipped, notes }) => {
    const reasons = skipped.slice(0, N_SKIPPED_SHOWN).map(({ name, reason }) => `Skipped ${name}. ${reason}`);
    if (skipped.length > N_SKIPPED_SHOWN) reasons.push(`Skipped ${skipped.length - N_SKIPPED_SHOWN} more.`);
    return [`Added ${count(added.length, "new item")}.`, ...reasons, ...notes.slice(0, N_SKIPPED_SHOWN)].join(" ");
  },
  queries: describeList,
  shared: describeList,
};

/** The settings form above the upload must not go on showing the old number. */
function showNumber(n) {
  const field = document.getElementById("id_n_shared_queries");
  const shown = new URLSearchParams(field.form.elements.shown.value);
  shown.delete(field.name);
  field.value = n;
  field.form.elements.shown.value = shown;
}

for (const form of document.querySelectorAll("[data-table-url]")) {
  form.elements.file.addEventListener("change", async () => {
    const reply = await sendTable(form, form.dataset.tableUrl);
    // So that the same file, once corrected, can be chosen again.
    form.elements.file.value = "";
    if (!reply) return;
    await refreshRegions(location.href);
    // A figure's address stays the same when its labels change.
    if (form.dataset.kind === "labels") for (const one of document.querySelectorAll(".finding :is(img, source)")) one[one.src ? "src" : "srcset"] += `&at=${Date.now()}`;
    if (form.dataset.kind === "shared") showNumber(reply.n_queries);
    say(form, SENTENCES[form.dataset.kind](reply), reply.skipped?.length ? "warning" : "success");
    // The pictures of a list's first queries are there to be checked.
    form.nextElementSibling?.scrollIntoView({ block: "nearest" });
  });
}
