/** Choosing a study file sends it, and leads to the new draft. */
import { say, sendTable } from "./table_forms.js";

const form = document.getElementById("study-file");
const { file } = form.elements;
const onward = form.querySelector("[data-onward]");

file.addEventListener("change", async () => {
  if (!file.files.length) return;
  onward.hidden = true;
  const sending = sendTable(form, form.dataset.url);
  // A second choice would make a second draft.
  file.disabled = true;
  const reply = await sending;
  Object.assign(file, { disabled: false, value: "" });
  if (!reply) return;
  onward.href = onward.dataset.onward.replace("SLUG", reply.slug);
  if (!reply.notes.length) return location.assign(onward.href);
  say(form, reply.notes.join(" "), "warning");
  onward.hidden = false;
});
