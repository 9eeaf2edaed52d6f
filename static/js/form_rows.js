/* Adds and removes the rows of a form, such as the conditions'. The server drops a row that is left empty. */
const list = document.getElementById("rows");
const add = document.getElementById("add-row");

function renumber() {
  const rows = [...list.children];
  rows.forEach((row, index) => {
    const title = `${list.dataset.noun} ${index + 1}`;
    row.querySelector("[data-number]").textContent = title;
    row.querySelector("fieldset").ariaLabel = title;
    for (const element of row.querySelectorAll("[name], [for], [id], [aria-describedby]")) {
      for (const name of ["name", "for", "id", "aria-describedby"].filter((name) => element.hasAttribute(name))) {
        element.setAttribute(name, element.getAttribute(name).replace(/form-(\d+|__prefix__)-/, `form-${index}-`));
      }
    }
  });
  add.form.elements["form-TOTAL_FORMS"].value = rows.length;
  add.disabled = rows.length >= Number(add.dataset.most);
}

if (add) {
  add.addEventListener("click", () => {
    list.append(document.getElementById("new-row").content.firstElementChild.cloneNode(true));
    renumber();
    list.lastElementChild.querySelector("input").focus();
  });
  list.addEventListener("click", ({ target }) => {
    if (!target.matches("[data-removes]")) return;
    target.closest(".form-row").remove();
    renumber();
    add.focus();
  });
  renumber();
}
