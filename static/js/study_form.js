/* A task's own question and instructions follow the choice of task. What the researcher has reworded stays. */
import "./copy.js";

const tasks = [...document.querySelectorAll("[data-question]")];
const squeeze = (text) => text.split(/\s+/).join(" ");

for (const task of tasks) {
  task.addEventListener("change", ({ target: { form } }) => {
    for (const name of ["question", "instructions"]) {
      const field = form.elements[name];
      if (tasks.some(({ dataset }) => squeeze(dataset[name]) === squeeze(field.value))) field.value = task.dataset[name];
    }
  });
}
