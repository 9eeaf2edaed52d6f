/* The import page. Only the newest request's reply is shown, and Import sends what that request sent. */
import { byId, fill, make } from "./import/elements.js";
import { NO_OPTIONS, readOptions, setOptions, showTable, watchOptions } from "./import/options.js";
import { showPreview } from "./import/preview.js";
import { count, explainRefusal } from "./table_forms.js";

const page = byId("import");
const importButton = byId("confirm").firstElementChild;
const TYPING_PAUSE_MS = 400;
const CHANGED = "The file has changed or moved since you chose it. Choose it again.";
const NO_DRAFT = "This study takes no import any more. It was launched or has imported answers, perhaps in another tab.";

let files = [];
let newest = new AbortController();
/** The body that imports the shown reading, or null while there is none or it is out of date. */
let confirmed = null;

function makeBody(options) {
  const body = new FormData();
  for (const file of files) body.append("file", file);
  for (const [name, values] of Object.entries(options)) for (const value of [values].flat()) body.append(name, value);
  return body;
}

/** Return the reply with its `status`, which is 0 if the server was not reached. */
async function send(url, body, signal) {
  const headers = { "X-CSRFToken": page.querySelector("[name=csrfmiddlewaretoken]").value };
  try {
    const response = await fetch(url, { method: "POST", headers, body, signal });
    return { ...(await response.json()), status: response.status };
  } catch {
    // Browsers refuse to read a file that has changed since it was chosen.
    const isReadable = await Promise.all(files.map((file) => file.slice(0, 1).arrayBuffer())).catch(() => false);
    return isReadable ? { status: 0, detail: "The server could not be reached." } : { status: 400, detail: CHANGED };
  }
}

function allowImport(body) {
  confirmed = body;
  importButton.disabled = !body;
}

function markOutOfDate(progress) {
  newest.abort();
  newest = new AbortController();
  allowImport(null);
  byId("progress").textContent = progress;
  byId("preview").ariaBusy = "true";
  return newest.signal;
}

function drawSuggestion({ meaning, options }) {
  return make("button", { type: "button", onclick: () => follow(options) }, meaning);
}

function showSuggestions(id, suggestions = []) {
  fill(byId(id), suggestions.map(drawSuggestion));
}

function showProblem(reply) {
  const { status, suggestions } = reply;
  Object.assign(byId("problem"), { hidden: false, className: `notice stack tight ${reply.table || suggestions?.length ? "warning" : "error"}` });
  byId("cause").textContent = status === 409 ? NO_DRAFT : explainRefusal(status, reply);
  showSuggestions("readings", suggestions);
  byId("retry").hidden = status > 0 && status < 500;
  byId("leave").hidden = status !== 409;
  byId("preview").hidden = true;
  byId("progress").textContent = "";
}

/** Return whether the reply was shown. */
async function refresh(delayMs = 0) {
  const options = readOptions();
  const signal = markOutOfDate(options ? "Reading…" : "Fill in both “surely left” and “surely right”, or neither.");
  await new Promise((resolve) => setTimeout(resolve, delayMs));
  if (!options || signal.aborted) return false;
  const body = makeBody(options);
  const reply = await send(page.dataset.previewUrl, body, signal);
  if (signal.aborted) return false;
  if (reply.table) showTable(reply);
  if (reply.status !== 200) {
    showProblem(reply);
    byId("options").open ||= Boolean(reply.table);
    return true;
  }
  showPreview(reply);
  showSuggestions("other-readings", reply.suggestions);
  byId("alternatives").hidden = !reply.suggestions.length;
  byId("problem").hidden = true;
  Object.assign(byId("preview"), { hidden: false, ariaBusy: "false" });
  byId("progress").textContent = `${count(reply.n_triplets, reply.noun)} read.`;
  body.append("checksum", reply.checksum);
  allowImport(body);
  return true;
}

/** The pressed button goes with the reply, so the keyboard moves on to the outcome. */
async function follow(options) {
  setOptions(options);
  if (await refresh()) (byId("problem").hidden ? byId("preview").firstElementChild : byId("problem")).focus();
}

function chooseFiles({ target: input }) {
  if (!input.files.length) return;
  files = [...input.files];
  // So that the same file, once corrected, can be chosen again.
  input.value = "";
  byId("chosen").textContent = files.length > 3 ? count(files.length, "file") : files.map(({ name }) => name).join(", ");
  Object.assign(byId("choose"), { className: "", textContent: "Choose other files" });
  for (const id of ["problem", "options", "preview"]) byId(id).hidden = true;
  byId("options").open = false;
  setOptions(NO_OPTIONS);
  refresh();
}

async function importAnswers() {
  const body = confirmed;
  allowImport(null);
  importButton.textContent = byId("progress").textContent = "Importing…";
  page.inert = true;
  const reply = await send(page.dataset.importUrl, body);
  if (reply.status === 201) return location.replace(page.dataset.nextUrl);
  page.inert = false;
  showProblem(reply);
  byId("problem").focus();
}

byId("choose").addEventListener("click", () => byId("files").click());
byId("files").addEventListener("change", chooseFiles);
byId("retry").firstElementChild.addEventListener("click", () => follow(readOptions() ?? NO_OPTIONS));
byId("reset").addEventListener("click", () => follow(NO_OPTIONS));
importButton.addEventListener("click", importAnswers);
watchOptions(({ isTyping }) => refresh(isTyping ? TYPING_PAUSE_MS : 0));
