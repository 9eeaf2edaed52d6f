/* A task's own paragraphs follow the choice of task, and the researcher's stay. Saving does the same for single sentences. */
import "./copy.js";

const tasks = [...document.querySelectorAll("[data-question]")];
let chosen = tasks.find((task) => task.querySelector("input").checked);

for (const task of tasks) {
  task.addEventListener("change", ({ target: { form } }) => {
    for (const name of ["question", "instructions"]) {
      const field = form.elements[name];
      const [before, after] = [chosen ?? task, task].map(({ dataset }) => dataset[name].split("\n\n"));
      before.forEach((paragraph, index) => (field.value = field.value.replace(paragraph, after[index])));
    }
    offerNumbers(form, ...[chosen ?? task, task].map(({ dataset }) => JSON.parse(dataset.numbers)));
    chosen = task;
  });
}

/** Show the new task's sizes. A length follows the task unless the researcher changed it. */
function offerNumbers(form, before, after) {
  for (const wrapper of form.querySelectorAll("[data-size]")) {
    const field = wrapper.querySelector("input");
    wrapper.hidden = !(field.name in after.sizes);
    Object.assign(field, after.sizes[field.name] ?? { value: "" });
  }
  for (const [name, value] of Object.entries(after.lengths)) {
    const field = form.elements[name];
    if (!field.disabled && field.valueAsNumber === before.lengths[name]) field.value = value;
  }
}
