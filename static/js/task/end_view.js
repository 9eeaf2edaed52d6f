import { byId, config, say, setText } from "./config.js";

/** @typedef {{name: string, url: ?string, opens_at: ?string}} NextSession */

/**
 * Fill in the last page.
 * @param {string} outcome
 * @param {{exit?: {code: ?string, url: ?string}, advice?: string, debrief?: string, next_session?: NextSession}} parting
 *   For a session that is not due, it has that `session` and `opens_at`.
 */
export function showEnd(outcome, { exit, advice, debrief, next_session: next, session, opens_at: opensAt }) {
  byId("end-heading").textContent = say(`${outcome}_heading`);
  byId("end-text").textContent = say(outcome, { session, time: opensAt && spellTime(opensAt) });
  Object.assign(byId("advice"), { hidden: !advice, textContent: advice ? say(advice) : "" });
  byId("exit-code").hidden = !exit?.code;
  byId("exit-code").querySelector("strong").textContent = exit?.code ?? "";
  byId("exit-link").hidden = !exit?.url;
  // Following it from a preview would send the panel a completion.
  if (exit?.url && !config.preview) byId("exit-link").href = exit.url;
  // The server rendered this from Markdown, with all raw HTML escaped.
  Object.assign(byId("debrief"), { hidden: !debrief, innerHTML: debrief ?? "" });
  byId("withdraw-at-end").hidden = ["withdrawn", "gone"].includes(outcome);
  if (!byId("next-session")) return;
  byId("session-withdrawn").hidden = outcome !== "withdrawn";
  byId("next-session").hidden = !next;
  if (next) showNextSession(next);
}

/** @param {NextSession} next */
function showNextSession({ name, url, opens_at: opensAt }) {
  const find = (selector) => byId("next-session").querySelector(selector);
  const link = url && new URL(url, location.href);
  const isLater = new Date(opensAt) > new Date();
  setText(find("h2"), say("session_next", { session: name }));
  setText(find("[data-opening]"), isLater ? say("session_opens", { time: spellTime(opensAt) }) : "");
  find("[data-opening]").hidden = !isLater;
  setText(find("[data-advice]"), say(link ? "session_link" : "session_invitation"));
  setText(find("a"), link?.href ?? "");
  find("a").hidden = !link;
  // Following it on a lab's computer would leave the id in its history.
  if (link && !config.labUrl && !config.preview) find("a").href = link.href;
  // The lab's link asks for the id next time.
  find("[data-id]").hidden = !(link && config.labUrl);
  setText(find("code"), link?.searchParams.get(config.idParameter) ?? "");
}

/** In the browser's time zone, and rounded up to the minute, so that someone who comes on time is not early. */
function spellTime(iso) {
  const time = new Date(Math.ceil(new Date(iso) / 60_000) * 60_000);
  const parts = { weekday: "long", day: "numeric", month: "long", year: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short" };
  try {
    return time.toLocaleString(document.documentElement.lang, parts);
  } catch {
    // The study's language tag may be one that the browser refuses.
    return time.toLocaleString(undefined, parts);
  }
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
