/** Adds and removes the instructions' pictures without leaving the page, whose form may have unsaved edits. */
const [panel, files, list, status] = ["pictures", "picture-files", "picture-list", "picture-status"].map((id) => document.getElementById(id));
const { csrfmiddlewaretoken: token, instructions } = files.form.elements;

/** @param {[string, string | File][]} fields */
async function change(fields) {
  const body = new FormData();
  for (const [name, value] of [[token.name, token.value], ...fields]) body.append(name, value);
  status.textContent = "Working…";
  try {
    const response = await fetch(panel.dataset.url, { method: "POST", body, redirect: "error" });
    if (!response.ok) throw new Error(response.statusText);
    list.innerHTML = await response.text();
    status.textContent = "";
  } catch {
    status.textContent = "That did not work. Check your connection and that you are still logged in, and try again.";
  }
}

/** Below the line that the cursor is in, with its description selected for typing over. */
function insert(line) {
  const lineEnd = `${instructions.value}\n`.indexOf("\n", instructions.selectionEnd || instructions.value.length);
  const added = `${lineEnd ? "\n\n" : ""}${line}`;
  instructions.setRangeText(added, lineEnd, lineEnd);
  instructions.focus();
  instructions.setSelectionRange(lineEnd + added.indexOf("[") + 1, lineEnd + added.indexOf("]"));
  status.textContent = "The line is in the instructions. Save to keep it.";
}

files.addEventListener("change", async () => {
  await change([...files.files].map((file) => ["file", file]));
  files.value = "";
});
list.addEventListener("click", async ({ target }) => {
  if (target.matches("[data-inserts]")) insert(target.parentElement.querySelector("code").textContent);
  if (!target.matches("[data-removes]")) return;
  await change([["remove", target.dataset.removes]]);
  files.focus();
});
