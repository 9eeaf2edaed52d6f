import { config } from "./config.js";

/** Return a stand-in for the server that keeps a preview's session in memory. */
export function imitateServer() {
  const { outcomes, debrief, rightOption, wording, blocks, parts, trials: all } = config.preview;
  let trials = all;
  let ending = null;
  let hasWithdrawn = false;
  let attempt = rightOption ? 1 : null;

  return async (url, { answers = [], choice }) => {
    if (url === config.answersUrl) trials = trials.filter((trial) => !answers.some((answer) => answer.trial === trial.id));
    if (url === config.comprehensionUrl) attempt = choice === rightOption ? null : attempt + 1;
    if (attempt > 2) ending ??= "failed_comprehension";
    if (url === config.stopUrl) ending ??= "stopped";
    if (url === config.withdrawalsUrl) ending ??= "stopped";
    hasWithdrawn ||= url === config.withdrawalsUrl;
    if (!trials.length) ending ??= "completed";
    const number = ending ? undefined : trials[0].block;
    const body = {
      token: "preview",
      receipt: "ABCD-EFGH-IJKL-MNOP",
      ...wording,
      trials: ending ? [] : trials.filter((trial) => trial.block === number),
      block: blocks[number - 1] ?? null,
      ...outcomes[ending],
      ...(hasWithdrawn && { ending: "withdrawn", message: "withdrawn" }),
      already_answered: [],
      debrief,
      comprehension_attempt: ending ? null : attempt,
      questionnaire: parts.find((part) => (part === "after" ? ending === "completed" && !hasWithdrawn : trials.length === all.length)) ?? null,
      progress: { answered: all.length - trials.length, total: all.length },
    };
    return { status: url === config.withdrawalsUrl ? 204 : 200, body };
  };
}
