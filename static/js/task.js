import { isTooNarrow, setAppearance } from "./task/appearance.js";
import { showBriefing } from "./task/briefing.js";
import { byId, config, say, setText } from "./task/config.js";
import { showEnd, showReceipt } from "./task/end_view.js";
import { offerFocus } from "./task/focus.js";
import { enterFullScreen, lacksFullScreen, leaveFullScreen } from "./task/full_screen.js";
import { showInstructions } from "./task/instructions.js";
import { mayStartNext, readId, watchLab } from "./task/lab.js";
import { Practice } from "./task/practice.js";
import { guardPresses } from "./task/presses.js";
import { restoreDraft, watchQuestionnaires } from "./task/questionnaire.js";
import { post } from "./task/requests.js";
import { Session } from "./task/session.js";
import { Storage } from "./task/storage.js";
import { TrialView } from "./task/trial_view.js";
import { WithdrawalDialog } from "./task/withdrawal.js";

const server = config.preview ? (await import("./task/preview.js")).imitateServer() : post;
const medium = await import(`./task/media/${config.medium}.js`);
const { default: Control } = await import(`./task/controls/${config.task.control}.js`);
const session = new Session(server, render);
const practice = new Practice(session, render, Control.passes);
const takeAnswer = (answer) => (answer.trial < 0 ? practice.judge(answer) : session.submit(answer));
const trialView = new TrialView(Control, medium, takeAnswer, (viewing) => session.reportViewing(viewing));
const SCREENS = ["welcome", "unfinished", "full_screen", "volume", "narrow", "before", "after", "briefing", "comprehension", "trial", "waiting"];
/** "declined" or "withdrawn", once chosen on this page, or "welcome" for someone who says that they took part before. */
let choice = null;
let isJoining = false;
let hasAskedToJoin = false;
let shownAttempt = 1;
/** The screen that someone who had joined before this page was loaded must first pass, if any. */
let interlude = session.hasJoined && (config.labUrl ? "unfinished" : lacksFullScreen() && "full_screen");

/** Someone who took part in another browser may be owed a code. The page does not know who did, since anyone can type an id. */
function mayHaveTakenPart(step) {
  return Boolean(config.externalId || byId("lab-id")) && !session.hasJoined && !hasAskedToJoin && ["closed", "paused", "withdrawn"].includes(step);
}

/** Return one of SCREENS or "practice", or else the outcome for the last page. */
function chooseStep() {
  if (choice === "declined" && session.hasJoined) return "declined_again";
  if (choice) return choice;
  if (!session.hasJoined) return session.state === "open" ? "welcome" : session.state;
  if (session.state === "open" && session.trials.length) {
    if (interlude) return interlude;
    if (!session.hasSetVolume) return "volume";
    if (session.questionnaire === "before") return "before";
    if (!session.isBriefed) return "briefing";
    if (isTooNarrow()) return "narrow";
    if (!practice.isOver && !session.progress.answered) return "practice";
    return session.comprehensionAttempt ? "comprehension" : "trial";
  }
  // Every step below says that the answers are saved.
  if (session.nUnsaved) return "waiting";
  if (session.questionnaire === "after") return interlude === "unfinished" ? interlude : "after";
  return session.parting.message ?? session.ending ?? (session.state === "open" ? "waiting" : session.state);
}

function chooseParting(step) {
  if (step === "declined") return config.declining;
  if (step === session.notDue.not_due) return session.notDue;
  return step === "closed" && !session.ending ? { ...session.parting, advice: config.closedAdvice } : session.parting;
}

function render() {
  const step = chooseStep();
  const name = step === "practice" ? "trial" : SCREENS.includes(step) ? step : "end";
  showInstructions(session.wording.instructions);
  if (name === "briefing") showBriefing(session);
  if (name === "end") showEnd(step, chooseParting(step));
  if (name === "end") leaveFullScreen();
  if (config.labUrl) byId("next-participant").hidden = !mayStartNext(session);
  if (config.presentation.full_screen) byId("full-screen").hidden = !lacksFullScreen();
  byId("took-part").hidden = !mayHaveTakenPart(step);
  showReceipt(step === "withdrawn" ? undefined : session.receipt, session.hasJoined && step !== "withdrawn");
  for (const screen of document.querySelectorAll("[data-screen]")) {
    // Writing the attribute counts as a change of screen, even if the value stays.
    if (screen.hidden === (screen.dataset.screen !== name)) continue;
    screen.hidden = !screen.hidden;
    if (screen.hidden) continue;
    if (screen.matches("[data-questionnaire]")) restoreDraft(screen, session.draft);
    screen.querySelector("h1").focus();
  }
  byId("consent").disabled = isJoining || Boolean(config.linkFault) || Boolean(medium.isUnsupported) || isTooNarrow();
  const source = step === "practice" ? practice : session;
  trialView.show(name === "trial" ? source.trials : []);
  if (name === "trial") renderTrial(source);
  if (step === "comprehension" && session.comprehensionAttempt > shownAttempt) {
    shownAttempt = session.comprehensionAttempt;
    // A second click must not spend the second try on the same option.
    byId("comprehension").reset();
    complain(byId("comprehension-error"), "comprehension_wrong");
  }

  const unsaved = session.isFailing && session.nUnsaved ? say("unsaved", { n: session.nUnsaved }) : "";
  const overruled = session.wasAnsweredElsewhere ? say("already_answered") : "";
  setText(byId("unsaved"), unsaved || overruled);
  Object.assign(byId("overruled"), { hidden: !overruled, textContent: overruled });
  setText(byId("waiting-reason"), session.isFailing ? `${say("unreachable")} ${unsaved}` : say("waiting"));
}

function renderTrial(source) {
  const { answered, total } = source.progress;
  const [{ instruction, question = session.wording.question }] = source.trials;
  const count = { n: answered + 1, total: Math.max(total, answered + source.trials.length) };
  Object.assign(byId("progress"), { max: total, value: answered });
  setText(byId("count"), say(source === practice ? "practice_count" : "count", count));
  const [reminder, demand] = byId("question").children;
  // Where the question changes from block to block, an attention check does not take it out of view.
  setText(reminder, instruction && session.block ? `${question} ` : "");
  setText(demand, source === practice ? say("practice_question") : instruction ? say(`attention_${instruction}`) : question);
  byId("question").classList.toggle("instruction", Boolean(instruction));
}

function complain(notice, key) {
  Object.assign(notice, { hidden: false, textContent: say(key) });
}

/** Run a request whose error names the text to show. */
async function attempt(button, notice, request) {
  button.disabled = notice.hidden = true;
  await request().catch((error) => complain(notice, error.message));
  button.disabled = false;
  // A disabled button loses the focus.
  offerFocus(button);
}

byId("consent").addEventListener("click", async () => {
  if (byId("lab-id")?.required && !readId()) {
    complain(byId("join-error"), "lab_wrong_id");
    byId("lab-id").focus();
    return;
  }
  isJoining = true;
  await attempt(byId("consent"), byId("join-error"), async () => {
    await enterFullScreen();
    await session.join(readId());
    hasAskedToJoin = true;
    if (choice === "welcome") choice = null;
  });
  isJoining = false;
  render();
});
if (config.presentation.uses_sound) {
  (await import("./task/playing/volume_check.js")).watchVolumeCheck(() => {
    session.hasSetVolume = true;
    render();
  });
}
byId("briefed").addEventListener("click", () => {
  session.isBriefed = true;
  render();
});
for (const button of document.querySelectorAll("[data-resumes]")) {
  button.addEventListener("click", async () => {
    await enterFullScreen();
    interlude = null;
    render();
    if (button.id === "full-screen") trialView.focus();
  });
}
document.addEventListener("fullscreenchange", render);
if (config.labUrl) watchLab(session);
byId("decline").addEventListener("click", () => {
  choice = "declined";
  render();
});
byId("took-part").addEventListener("click", () => {
  choice = "welcome";
  render();
});
byId("comprehension").addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  attempt(form.querySelector("button"), byId("comprehension-error"), () => session.answerComprehension(form.elements.choice.value));
});
watchQuestionnaires(session);
new WithdrawalDialog(server, async () => {
  // The receipt may be someone else's. The session tells, and brings the exit or advice.
  if (session.hasJoined) await session.send();
  const isOwn = !session.hasJoined || session.ending === "withdrawn" || byId("withdraw").querySelector("input").value === session.receipt;
  if (isOwn) choice = "withdrawn";
  render();
  return isOwn;
});
byId("stop-now").addEventListener("click", () => session.stop());
for (const button of document.querySelectorAll("[data-opens]")) {
  button.addEventListener("click", () => {
    byId(button.dataset.opens).showModal();
    // A long text then opens at its start, and a stray Enter chooses nothing.
    byId(button.dataset.opens).querySelector("h2").focus();
    byId(button.dataset.opens).scrollTop = 0;
  });
}
for (const dialog of document.querySelectorAll("dialog")) dialog.addEventListener("close", () => trialView.focus());
window.addEventListener("online", () => session.send());
window.addEventListener("beforeunload", (event) => session.wouldLoseAnswers && event.preventDefault());

function start() {
  byId("old-browser").hidden = true;
  byId("no-storage").hidden = !Storage.isBlocked;
  if (medium.isUnsupported) complain(byId("join-error"), "cannot_play");
  setAppearance(render);
  render();
  guardPresses(document.querySelectorAll("[data-screen], dialog"));
  session.send();
  // A reload is not a new arrival, and detecting one needs nothing stored in the browser.
  const isArrival = !session.hasJoined && performance.getEntriesByType("navigation")[0]?.type === "navigate";
  if (isArrival && !config.preview) navigator.sendBeacon(config.arrivalUrl);
}

// Dialogs are the newest thing that the page needs. Older browsers keep the notice that says so.
if (window.HTMLDialogElement) start();
