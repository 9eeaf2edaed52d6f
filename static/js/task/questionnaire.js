import { say } from "./config.js";
import { guardAgainstDoublePress } from "./presses.js";

// "1,000" and "1.000" could each be one or a thousand, so three decimals are asked for again.
const NUMBER = /^-?(\d{1,12}|\d{0,12}\.(\d{1,2}|\d{4,})|0\.\d{3})$/;
// What the server takes for no reply.
const BLANK = /^[\s\0\x1c-\x1f\x85]*$/;

/** With a decimal comma, and in full-width, Arabic or Persian digits. */
function spellNumber(text) {
  const digits = text.normalize("NFKC").replaceAll(/[\u0660-\u0669\u06f0-\u06f9]/g, (digit) => digit.charCodeAt(0) % 16);
  return digits.replaceAll(/\s/g, "").replace(/[,\u066b]/, ".").replace("\u2212", "-");
}

const listQuestions = (form) => [...form.querySelectorAll("[data-name]")];
/** The field with the question's reply, if there is one. */
const findField = (question) => question.querySelector(":checked, textarea, [data-number]");

function readAnswer(question) {
  const field = findField(question);
  if (BLANK.test(field?.value ?? "")) return [];
  const value = field.matches("[data-number]") ? Number(spellNumber(field.value)) : field.value.toWellFormed?.() ?? field.value;
  return [[question.dataset.name, value]];
}

/** The key of the text that says what is wrong with the question's reply, if anything is. */
function findFault(question) {
  const field = findField(question);
  const isRequired = Boolean(question.querySelector("[required]"));
  if (BLANK.test(field?.value ?? "")) return isRequired && "required_missing";
  const isWrong = field.matches("[data-number]") && !NUMBER.test(spellNumber(field.value));
  return isWrong && (isRequired ? "required_number" : "questionnaire_number");
}

function check(question) {
  const fault = findFault(question);
  question.querySelector("input, textarea").setCustomValidity(fault ? say(fault) : "");
}

/** A browser would send the form, and with it the questions below as unanswered. @param {KeyboardEvent} event */
function moveOnAtEnter(event) {
  if (event.key !== "Enter" || event.isComposing || !event.target.matches("input")) return;
  event.preventDefault();
  if (!event.target.reportValidity()) return;
  const next = event.target.closest("[data-name]").nextElementSibling;
  (findField(next) ?? next.querySelector("input") ?? next).focus();
  // A double Enter in the last field would reach Send.
  if (next.matches("button")) guardAgainstDoublePress();
}

/** @param {HTMLFormElement} form @param {Object<string, string>} draft */
export function restoreDraft(form, draft) {
  for (const question of listQuestions(form)) {
    if (!Object.hasOwnProperty.call(draft, question.dataset.name)) continue;
    const value = draft[question.dataset.name];
    for (const field of question.querySelectorAll("input, textarea")) {
      if (field.type === "radio") field.checked = field.value === value;
      else field.value = value;
    }
  }
  listQuestions(form).forEach(check);
}

/** @param {import("./session.js").Session} session */
export function watchQuestionnaires(session) {
  for (const form of document.querySelectorAll("[data-questionnaire]")) {
    const part = form.dataset.screen;
    form.addEventListener("keydown", moveOnAtEnter);
    form.addEventListener("input", ({ target }) => {
      check(target.closest("[data-name]"));
      session.draft = { ...session.draft, [target.closest("[data-name]").dataset.name]: target.value };
    });
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      session.answerQuestionnaire(part, Object.fromEntries(listQuestions(form).flatMap(readAnswer)));
    });
    form.querySelector("[data-skips]")?.addEventListener("click", () => session.answerQuestionnaire(part, {}));
    // The trials are over and saved, so stopping leads to the same last page.
    form.querySelector("[data-stops]")?.addEventListener("click", () => session.stop());
  }
}
