/* The reading options and their controls. Options have the form of the routes' fields, such as "ROLE=NAME". */
import { byId, fill, make } from "./elements.js";

export const NO_OPTIONS = { task: "", column: [], where: [], scale: "" };
const MANY_COLUMNS = 12;
const scaleEnds = [byId("surely-left"), byId("surely-right")];
const scaleSteps = byId("in-between");
const [head, body] = byId("first-rows").children;

let options = NO_OPTIONS;
let table = null;
/** The position from 0 of each role's column, as the selects show it. */
let roles = new Map();
let onChange;

const splitPair = (pair) => pair.split(/=(.*)/s, 2);
const labelColumn = (index) => table.headings[index] || `Column ${index + 1}`;
const findColumn = (name) => (table.headings.includes(name) ? table.headings.indexOf(name) : Number(name) - 1);

/** A heading also finds its column in files that order their columns differently. */
function nameColumn(index) {
  const heading = table.headings[index];
  const isUnique = table.headings.indexOf(heading) === table.headings.lastIndexOf(heading);
  return heading && isUnique && !heading.includes("=") ? heading : String(index + 1);
}

/** Null while the scale lacks an end. */
export function readOptions() {
  const isBegun = [...scaleEnds, scaleSteps].some(({ value }) => value.trim());
  return isBegun && scaleEnds.some(({ value }) => !value.trim()) ? null : options;
}

export function setOptions(newOptions) {
  options = newOptions;
  const responses = options.scale.split(":");
  [scaleEnds[0].value, scaleEnds[1].value] = [responses[0], responses.at(-1)];
  scaleSteps.value = responses.slice(1, -1).join(", ");
}

function readScale() {
  const responses = [scaleEnds[0].value, ...scaleSteps.value.split(","), scaleEnds[1].value];
  return responses.map((response) => response.trim()).filter(Boolean).join(":");
}

export function watchOptions(listener) {
  onChange = listener;
}

function change(changes, isTyping = false) {
  options = { ...options, ...changes };
  showChoices();
  onChange({ isTyping });
}

function assignRole(index, role) {
  const given = new Map(options.column.map(splitPair));
  const previous = [...roles].find(([, place]) => place === index)?.[0];
  given.delete(previous);
  // An empty name stops the reader from recognising the column again.
  if (role) given.set(role, nameColumn(index));
  else given.set(previous, "");
  change({ column: [...given].map((pair) => pair.join("=")) });
}

function setFilter(filter, isOn) {
  change({ where: [...options.where.filter((other) => other !== filter), ...(isOn ? [filter] : [])] });
}

const makeFilter = (value) => `${nameColumn(Number(byId("filter-column").value))}=${value}`;

function drawFilter(filter) {
  const [name, value] = splitPair(filter);
  // A sheet or variable is chosen by the name `table`, which is no column.
  const index = findColumn(name);
  const text = `${Number.isNaN(index) ? `the ${name}` : `“${labelColumn(index)}”`} is “${value}”`;
  const remove = () => {
    byId("filter-column").focus();
    setFilter(filter, false);
  };
  const button = make("button", { type: "button", className: "link", ariaLabel: `Remove ${text}`, onclick: remove }, "Remove");
  return make("li", {}, `Keeping rows where ${text}. `, button);
}

function showFilterValues() {
  const column = byId("filter-column").value;
  const boxes = (table.values[column] ?? []).map((value) => {
    const box = make("input", { type: "checkbox", value, onchange: () => setFilter(makeFilter(value), box.checked) });
    return make("label", { className: "field check" }, box, value);
  });
  fill(byId("filter-values"), boxes.length ? [make("legend", {}, "Values to keep"), ...boxes] : []);
  byId("filter-typed").hidden = !column || boxes.length > 0;
  showChoices();
}

/** Sets values without replacing any control, so that the keyboard keeps its place. */
function showChoices(pairs = options.column) {
  for (const [role, name] of pairs.map(splitPair)) {
    const index = findColumn(name);
    roles = new Map([...roles].filter(([other, place]) => other !== role && place !== index));
    if (name) roles.set(role, index);
  }
  const byColumn = new Map([...roles].map(([role, index]) => [index, role]));
  head.querySelectorAll("select").forEach((select, index) => (select.value = byColumn.get(index) ?? ""));
  for (const cell of byId("first-rows").querySelectorAll("th, td")) cell.classList.toggle("used", byColumn.has(cell.cellIndex));
  byId("task").value = options.task;
  for (const box of byId("filter-values").querySelectorAll("input")) box.checked = options.where.includes(makeFilter(box.value));
  fill(byId("filters"), options.where.map(drawFilter));
}

function drawControls(choices) {
  const list = (first, entries) => [["", first], ...entries].map(([value, text]) => new Option(text, value));
  const drawHeading = (_, index) => make("th", { scope: "col", title: labelColumn(index) }, labelColumn(index));
  const drawSelect = (_, index) => {
    const onchange = ({ target }) => assignRole(index, target.value);
    return make("td", {}, make("select", { ariaLabel: `Role of ${labelColumn(index)}`, onchange }, ...list("Not used", Object.entries(choices.roles))));
  };
  head.replaceChildren(make("tr", {}, ...table.headings.map(drawHeading)), make("tr", {}, ...table.headings.map(drawSelect)));
  body.replaceChildren(...table.rows.map((row) => make("tr", {}, ...row.map((cell) => make("td", { title: cell }, cell)))));
  byId("skip-columns").hidden = table.headings.length <= MANY_COLUMNS;
  byId("task").replaceChildren(...list("As the columns say", Object.entries(choices.tasks)));
  byId("filter-column").replaceChildren(...list("Choose a column", table.headings.map((_, index) => [index, labelColumn(index)])));
  showFilterValues();
}

/** A successful reply has `options`, which name every column that was read. */
export function showTable(reply) {
  const isNew = JSON.stringify(reply.table) !== JSON.stringify(table);
  table = reply.table;
  if (isNew) drawControls(reply.choices);
  roles = new Map(reply.options ? [] : Object.entries(table.roles).map(([role, position]) => [role, position - 1]));
  showChoices((reply.options ?? options).column);
  byId("options").hidden = false;
}

byId("task").addEventListener("change", ({ target }) => change({ task: target.value }));
for (const field of [...scaleEnds, scaleSteps]) field.addEventListener("input", () => change({ scale: readScale() }, true));
byId("skip-columns").addEventListener("click", () => byId("task").focus());
byId("filter-column").addEventListener("change", showFilterValues);
byId("filter-typed").addEventListener("submit", (event) => {
  event.preventDefault();
  setFilter(makeFilter(byId("filter-value").value), true);
  event.target.reset();
});
