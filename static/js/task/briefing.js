import { byId, say, setText } from "./config.js";

let timer;

/** The page before the trials or before a block, with what is left of the break. @param {import("./session.js").Session} session */
export function showBriefing(session) {
  clearTimeout(timer);
  const { block, breakLeftMs } = session;
  if (!block) return;
  const seconds = Math.ceil(breakLeftMs / 1_000);
  const time = `${Math.floor(seconds / 60)}:${`${seconds % 60}`.padStart(2, "0")}`;
  setText(byId("briefing-heading"), say("block_heading", { n: block.number, total: block.total }));
  setText(byId("block-question"), block.question);
  setText(byId("break"), say("break_left", { time }));
  byId("block-changed").hidden = block.number === 1;
  byId("break").hidden = !seconds;
  byId("briefed").disabled = seconds > 0;
  if (seconds) timer = setTimeout(() => showBriefing(session), breakLeftMs % 1_000 || 1_000);
}
