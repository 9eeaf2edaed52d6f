import { say } from "./config.js";

// "1,000" and "1.000" could each be one or a thousand, so three decimals are asked for again.
const NUMBER = /^-?(\d{1,12}|\d{0,12}\.(\d{1,2}|\d{4,})|0\.\d{3})$/;

/** With a decimal comma, and in full-width, Arabic or Persian digits. */
function spellNumber(text) {
  const digits = text.normalize("NFKC").replaceAll(/[\u0660-\u0669\u06f0-\u06f9]/g, (digit) => digit.charCodeAt(0) % 16);
  return digits.replaceAll(/\s/g, "").replace(/[,\u066b]/, ".").replace("\u2212", "-");
}

function readAnswer(question) {
  const field = question.querySelector(":checked, textarea, [data-number]");
  if (!field?.value.trim()) return [];
  const value = field.matches("[data-number]") ? Number(spellNumber(field.value)) : field.value.toWellFormed?.() ?? field.value;
  return [[question.dataset.name, value]];
}

/** @param {(part: string, answers: Object<string, string | number>) => void} onAnswer */
export function watchQuestionnaires(onAnswer) {
  for (const form of document.querySelectorAll("[data-questionnaire]")) {
    form.addEventListener("input", ({ target }) => {
      const isWrong = target.matches("[data-number]") && target.value.trim() && !NUMBER.test(spellNumber(target.value));
      target.setCustomValidity(isWrong ? say("questionnaire_number") : "");
    });
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      onAnswer(form.dataset.screen, Object.fromEntries([...form.querySelectorAll("[data-name]")].flatMap(readAnswer)));
    });
    form.querySelector("[data-skips]").addEventListener("click", () => onAnswer(form.dataset.screen, {}));
  }
}
