import { byId, config, say } from "./config.js";

const LESSONS = config.task.lessons;
const GAP_PX = 8;

const isInRange = (answer, { lowest, highest }) => lowest <= answer[config.task.field] && answer[config.task.field] <= highest;

/** Trials that teach the task. Their answers never leave the browser. */
export class Practice {
  #session;
  #passes;
  #nTries = 0;

  /**
   * @param {import("./session.js").Session} session It remembers how far the practice has come.
   * @param {() => void} onChange
   * @param {(answer: object, lesson: object) => boolean} passes The control's own test, if its response is no number.
   */
  constructor(session, onChange, passes = isInRange) {
    this.#session = session;
    this.#passes = passes;
    byId("feedback").addEventListener("close", () => {
      const { lesson, passed } = byId("feedback").dataset;
      if (passed === "true") session.nPractised = Math.max(this.#index, Number(lesson) + 1);
      this.#nTries += 1;
      byId("stage").style.marginBottom = "";
      onChange();
    });
  }

  get #index() {
    return this.#session.nPractised;
  }

  get isOver() {
    return this.#index >= LESSONS.length;
  }

  get progress() {
    return { answered: this.#index, total: LESSONS.length };
  }

  /** Each try has an id of its own, so that it starts afresh. */
  get trials() {
    return [{ ...LESSONS[this.#index], id: -1 - this.#nTries * LESSONS.length - this.#index }];
  }

  /** @param {import("./session.js").Answer} answer */
  judge(answer) {
    const { text } = LESSONS[this.#index];
    const dialog = byId("feedback");
    const passed = this.#passes(answer, LESSONS[this.#index]);
    Object.assign(dialog.dataset, { lesson: this.#index, passed });
    dialog.querySelector("h2").textContent = say(passed ? "practice_right" : "practice_wrong");
    dialog.querySelector("p").textContent = say(text);
    dialog.querySelector("button").textContent = say(passed ? "go_on" : "try_again");
    dialog.showModal();
    // The items make room for the explanation that speaks of them.
    const overlap = byId("stage").getBoundingClientRect().bottom + GAP_PX - dialog.getBoundingClientRect().top;
    byId("stage").style.marginBottom = `${Math.max(0, overlap)}px`;
  }
}
