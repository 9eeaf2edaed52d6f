import { refreshRegions } from "./live.js";
import { count, explainRefusal } from "./table_forms.js";
import { nameChosenFiles, nameDroppedFiles, splitIntoBatches } from "./upload/files.js";

const byId = (id) => document.getElementById(id);
const config = JSON.parse(byId("config").textContent);
const countBytes = (files) => files.reduce((sum, { file }) => sum + file.size + 1, 0);
const say = (text) => (byId("upload-status").textContent = text);

let queue = Promise.resolve();
let nWaiting = 0;

/** Files dropped during an upload wait their turn. Resolves to the number that were not taken. */
function enqueue(files) {
  if (!nWaiting++) for (const id of ["skipped", "notes"]) clearRemarks(id);
  queue = queue
    .then(async () => upload(await files))
    .catch(() => void say("The browser could not read those files. Try choosing them with the buttons."))
    .finally(() => nWaiting--);
  return queue;
}

/** @param {import("./upload/files.js").NamedFile[]} files */
async function upload(files) {
  const wishes = { gifs_as_videos: byId("gifs-as-videos").checked };
  const bar = Object.assign(byId("upload-progress"), { hidden: false, max: countBytes(files) || 1, value: 0 });
  let nSent = 0, nTaken = 0, nSkipped = 0;
  for (const batch of splitIntoBatches(files, (name) => findMedium(name, wishes))) {
    say(`Uploading and converting: ${nSent.toLocaleString("en")} of ${count(files.length, "file")} done`);
    const start = bar.value;
    const reply = await sendBatch(batch, wishes, (share) => (bar.value = start + share * countBytes(batch)));
    addRemarks("skipped", reply.skipped);
    addRemarks("notes", reply.notes);
    nSent += batch.length;
    nTaken += reply.items.length;
    nSkipped += reply.skipped.length;
  }
  await refreshRegions(location.href).catch(console.warn);
  bar.hidden = true;
  say(`${count(nTaken, byId("noun").textContent)} added${nSkipped ? `, ${nSkipped.toLocaleString("en")} not taken` : ""}.`);
  return nSkipped;
}

/** The first item sets a study's medium, so files go in the order in which the server prefers them. */
function findMedium(name, wishes) {
  const asked = wishes.gifs_as_videos ? name.replace(/\.gif$/i, ".mp4") : name;
  const rank = config.media.findIndex(({ ending }) => new RegExp(ending, "i").test(asked));
  // A ZIP or a file without an ending may hold images.
  return { rank: Math.max(0, rank), isSlow: Boolean(config.media[rank]?.plays) };
}

async function sendBatch(batch, wishes, onProgress) {
  const refuse = (reason) => ({ items: [], notes: [], skipped: batch.map(({ name }) => ({ name, reason })) });
  if (countBytes(batch) > config.maxUploadBytes) return refuse(`It is larger than ${config.maxUploadBytes / 1e9} GB.`);
  const body = new FormData();
  for (const { name, file } of batch) {
    body.append("files", file);
    body.append("names", name);
  }
  for (const [name, value] of Object.entries(wishes)) body.append(name, value);
  // fetch cannot report the progress of an upload.
  const request = new XMLHttpRequest();
  request.open("POST", config.itemsUrl);
  request.responseType = "json";
  request.setRequestHeader("X-CSRFToken", document.querySelector("[name=csrfmiddlewaretoken]").value);
  request.upload.addEventListener("progress", ({ loaded, total }) => onProgress(loaded / total));
  const watch = batch.some(({ name }) => /\.zip$/i.test(name)) && setInterval(() => reportUnpacking(request), 1_500);
  await new Promise((resolve) => {
    request.addEventListener("loadend", resolve);
    request.send(body);
  });
  clearInterval(watch);
  if (request.status === 201) return request.response;
  return refuse(explainRefusal(request.status, request.response) ?? "The connection failed. Upload it again; nothing will be added twice.");
}

/** A large ZIP keeps the server busy long after its last byte has gone. */
async function reportUnpacking(request) {
  const study = await fetch(config.studyUrl).then((response) => response.json()).catch(() => null);
  if (study?.n_items && request.readyState !== XMLHttpRequest.DONE) {
    say(`Converting: the study has ${count(study.n_items, "item")} so far`);
  }
}

function addRemarks(id, remarks) {
  for (const { name, reason } of remarks) {
    const row = document.createElement("li");
    row.append(Object.assign(document.createElement("strong"), { textContent: name }), `: ${reason}`);
    byId(id).querySelector("ul").append(row);
    byId(id).hidden = false;
  }
}

function clearRemarks(id) {
  byId(id).hidden = true;
  byId(id).querySelector("ul").replaceChildren();
}

for (const id of ["files", "folder"]) {
  byId(`choose-${id}`).addEventListener("click", () => byId(id).click());
  byId(id).addEventListener("change", ({ target }) => {
    enqueue(nameChosenFiles(target.files));
    target.value = "";
  });
}
byId("add-pasted").addEventListener("click", async ({ target }) => {
  const [box, name] = [byId("pasted"), "Pasted texts.txt"];
  const text = box.value;
  target.disabled = true;
  const nSkipped = await enqueue([{ name, file: new File([text], name) }]);
  // What was refused stays there to be corrected.
  if (nSkipped === 0 && box.value === text) box.value = "";
  target.disabled = false;
});
// The whole page takes a drop, since a near miss would otherwise replace it with the file.
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  byId("drop-zone").classList.add("dragging");
});
document.addEventListener("dragleave", () => byId("drop-zone").classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  byId("drop-zone").classList.remove("dragging");
  if (event.dataTransfer.types.includes("Files")) enqueue(nameDroppedFiles(event.dataTransfer));
});
window.addEventListener("beforeunload", (event) => nWaiting && event.preventDefault());
