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
    chosen = task;
  });
}
