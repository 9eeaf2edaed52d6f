/** A computer on which one participant follows another. Their ids stay out of the address, and so out of the history. */

import { byId, config } from "./config.js";
import { Storage } from "./storage.js";

/** The id from the first page, if it asks for one, and else from the link. */
export const readId = () => byId("lab-id")?.value.trim() ?? config.externalId;

/** Nobody is cleared away who has unsaved answers, or could still go on. @param {import("./session.js").Session} session */
export const mayStartNext = (session) => !session.nUnsaved && (!session.hasJoined || Boolean(session.ending) || session.state === "closed");

/** @param {import("./session.js").Session} session */
export function watchLab(session) {
  byId("next-participant").addEventListener("click", () => {
    if (!mayStartNext(session)) return;
    for (const kind of ["join", "exposure"]) new Storage(`tercet/${kind}/${config.storageKey}/`).clear();
    session.forget();
    startAfresh();
  });
  byId("lab-id")?.addEventListener("keydown", ({ key }) => key === "Enter" && byId("consent").focus());
  // Back can bring a page as it was left, with the last person's codes.
  window.addEventListener("pageshow", ({ persisted }) => persisted && startAfresh());
}

/** A new page has nothing that was typed into the old one, and takes its place in the history. */
export function startAfresh() {
  document.body.hidden = true;
  location.replace(config.labUrl);
}
