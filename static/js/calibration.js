const LAST_PROMPT = "If every careful annotator would agree, add the query.";

/** @param {HTMLElement} picker */
function setUp(picker) {
  const choices = picker.querySelectorAll("[data-item]");
  const figures = picker.querySelectorAll("[data-role]");
  /** @type {HTMLButtonElement[]} */
  const picks = [];

  function render() {
    figures.forEach((figure, index) => {
      const image = picks[index]?.querySelector("img").cloneNode();
      if (image) image.alt = picks[index].title;
      figure.querySelector("input").value = picks[index]?.dataset.item ?? "";
      figure.querySelector(".slot").replaceChildren(...(image ? [image] : []));
      figure.classList.toggle("current", index === picks.length);
    });
    // The first two may be the same item, but the others must differ from all.
    for (const choice of choices) choice.disabled = picks.length >= 2 && picks.length < figures.length && picks.includes(choice);
    document.getElementById("prompt").textContent = picker.querySelector(".current")?.dataset.prompt ?? LAST_PROMPT;
    document.getElementById("undo").disabled = picks.length === 0;
    document.getElementById("add").disabled = picks.length < figures.length;
    if (picks.length === figures.length) document.getElementById("add").focus();
  }

  picker.addEventListener("click", ({ target }) => {
    const choice = target.closest("[data-item]");
    if (choice && picks.length < figures.length) picks.push(choice);
    else if (target.id === "undo") picks.pop();
    else return;
    render();
  });
  document.getElementById("find-item").addEventListener("input", ({ target }) => {
    const wanted = target.value.trim().toLowerCase();
    for (const choice of choices) choice.parentElement.hidden = !choice.title.toLowerCase().includes(wanted);
  });
  render();
}

const picker = document.getElementById("picker");
if (picker) setUp(picker);
