import { byId, config, say } from "./config.js";

/**
 * Fill in the last page.
 * @param {string} outcome
 * @param {{exit?: {code: ?string, url: ?string}, advice?: string, debrief?: string}} parting
 */
export function showEnd(outcome, { exit, advice, debrief }) {
  byId("end-heading").textContent = say(`${outcome}_heading`);
  byId("end-text").textContent = say(outcome);
  Object.assign(byId("advice"), { hidden: !advice, textContent: advice ? say(advice) : "" });
  byId("exit-code").hidden = !exit?.code;
  byId("exit-code").querySelector("strong").textContent = exit?.code ?? "";
  byId("exit-link").hidden = !exit?.url;
  // Following it from a preview would send the panel a completion.
  if (exit?.url && !config.preview) byId("exit-link").href = exit.url;
  // The server rendered this from Markdown, with all raw HTML escaped.
  Object.assign(byId("debrief"), { hidden: !debrief, innerHTML: debrief ?? "" });
  byId("withdraw-at-end").hidden = ["withdrawn", "gone"].includes(outcome);
}

/**
 * @param {string | undefined} receipt
 * @param {boolean} isOwed Whether the person has answers to withdraw. An id can be guessed, so it resumes a session without its receipt.
 */
export function showReceipt(receipt, isOwed) {
  for (const line of document.querySelectorAll("[data-no-receipt]")) line.hidden = !isOwed || Boolean(receipt);
  for (const line of document.querySelectorAll("[data-receipt]")) {
    line.hidden = !receipt;
    line.querySelector("code").textContent = receipt ?? "";
  }
  byId("withdraw").querySelector("input").defaultValue = receipt ?? "";
}
