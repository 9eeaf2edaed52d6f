/** A rehearsal takes a few seconds, in which its button gives way to a bar. */
const form = document.getElementById("rehearse");

function showBusy(isBusy) {
  form.querySelector("button").disabled = isBusy;
  form.querySelector("[role=status]").hidden = !isBusy;
}

form.addEventListener("submit", () => showBusy(true));
window.addEventListener("pageshow", () => showBusy(false));
