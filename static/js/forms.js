/** One press sends one form. The server also recognises a form that reaches it twice. */

// A page cannot tell that its request was stopped, so a form can be sent again after this long.
const PATIENCE_MS = 5_000;

let lastSent = null;

// The second click of a double click may land on the next page, where Reopen has taken the place of Pause.
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (event.detail > 1 && button?.type === "submit" && button.form?.getAttribute("method") === "post") event.preventDefault();
});

document.addEventListener("submit", (event) => {
  const { target: form, submitter, timeStamp } = event;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  const isRepeat = lastSent?.form === form && lastSent.submitter === submitter && timeStamp - lastSent.timeStamp < PATIENCE_MS;
  if (isRepeat) event.preventDefault();
  else lastSent = { form, submitter, timeStamp };
});

// The Back button can bring this page back as it was left.
window.addEventListener("pageshow", () => (lastSent = null));

document.addEventListener("change", ({ target }) => {
  if (!target.form?.hasAttribute("data-sends-on-change")) return;
  // Unticking a box that was just ticked is no double press.
  lastSent = null;
  target.form.requestSubmit();
});
