import { config } from "./config.js";
import { startAfresh } from "./lab.js";
import { isPageGone } from "./requests.js";
import { Storage } from "./storage.js";

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 8_000;
const POLL_MS = 10_000;

/**
 * @typedef {{id: number, url: string, text?: string}} Item
 * @typedef {{id: number, target?: Item, left?: Item, right?: Item, items?: Item[], question?: string, instruction?: string, viewing?: {shown_ms: number, viewer: number}}} Trial
 * @typedef {{trial: number, response_ms: number, slider?: number, touched?: boolean, choice?: number, shown_ms?: number, plays?: number[]}} Answer
 */

/** One person's exchange with the server. An answer leaves the outbox only once the server has it. */
export class Session {
  /** The study's state as last heard, or "busy" or "full" while it has no place, or "gone", or why a session is not due. */
  state = config.state;
  /** What the server said of a session that is not due. @type {{session?: string, opens_at?: string}} */
  notDue = {};
  isFailing = false;
  /** Whether the last answer gave way to one from another window. */
  wasAnsweredElsewhere = false;
  #post;
  #onChange;
  #saved = new Storage(`tercet/session/${config.storageKey}/`);
  #joinKeys = new Storage(`tercet/join/${config.storageKey}/`);
  #reply;
  #outbox;
  /** The questionnaire's parts that the server does not have yet. */
  #forms;
  /** What is typed into a part that is not sent yet. */
  #drafts;
  /** The latest viewing that the server does not have yet. */
  #viewing;
  #isSending = false;
  #timer;
  #retryMs = FIRST_RETRY_MS;

  /**
   * @param {typeof import("./requests.js").post} post
   * @param {() => void} onChange
   */
  constructor(post, onChange) {
    this.#post = post;
    this.#onChange = onChange;
    this.#adopt(this.#saved.get(config.externalId));
    // Someone who was turned away with nothing has nothing to lose by asking again.
    if (this.ending === "full" && !this.#reply.exit && !config.externalId && !config.labUrl) this.forget();
    window.addEventListener("storage", () => this.#followOtherTabs());
  }

  get hasJoined() {
    return Boolean(this.#reply);
  }

  /** How the session ended, once the server has said so. */
  get ending() {
    return this.#reply?.ending;
  }

  get nUnsaved() {
    return (this.#outbox?.values().length ?? 0) + (this.#forms?.values().length ?? 0);
  }

  get wouldLoseAnswers() {
    return this.nUnsaved > 0 && !(this.#outbox.isDurable && this.#forms.isDurable) && !config.preview;
  }

  /** @returns {Trial[]} */
  get trials() {
    return this.#reply.wantsToStop ? [] : this.#reply.trials.filter((trial) => !this.#outbox.get(`${trial.id}`));
  }

  get progress() {
    const { answered, total } = this.#reply.progress;
    return { answered: answered + this.#reply.trials.length - this.trials.length, total };
  }

  get receipt() {
    return this.#reply?.receipt;
  }

  /** The message, the exit or advice, and the debrief, as far as the server has given them. */
  get parting() {
    return this.#reply ?? {};
  }

  get comprehensionAttempt() {
    return this.#reply.comprehension_attempt;
  }

  /** The part that is due, if any. */
  get questionnaire() {
    const part = this.#reply.questionnaire;
    return part && !this.#reply.wantsToStop && !this.#forms.get(part) && !this.#reply.answeredParts?.includes(part) ? part : null;
  }

  /** What was typed into the part that is due, by question. @returns {Object<string, string>} */
  get draft() {
    return this.#drafts.get(this.questionnaire) ?? {};
  }

  set draft(draft) {
    if (this.hasJoined && this.questionnaire) this.#drafts.set(this.questionnaire, draft);
  }

  /** @returns {?{number: number, total: number, question: string, instructions: string}} */
  get block() {
    return this.#reply?.block;
  }

  get breakLeftMs() {
    return Math.max(0, (this.#reply?.breakEndsAt ?? 0) - Date.now());
  }

  /** The question and instructions of the person's block or condition, or else those that everyone has. */
  get wording() {
    const own = this.block ?? this.#reply;
    return { question: own?.question ?? config.question, instructions: own?.instructions ?? config.instructions };
  }

  get isBriefed() {
    if (this.block) return this.#reply.briefedBlock === this.block.number;
    return !config.needsBriefing || Boolean(this.#reply.isBriefed);
  }

  set isBriefed(isBriefed) {
    if (this.hasJoined) this.#remember({ ...this.#reply, isBriefed, briefedBlock: this.block?.number });
  }

  get hasSetVolume() {
    return !config.presentation.uses_sound || Boolean(this.#reply.hasSetVolume);
  }

  set hasSetVolume(hasSetVolume) {
    if (this.hasJoined) this.#remember({ ...this.#reply, hasSetVolume });
  }

  get nPractised() {
    return this.#reply?.nPractised ?? 0;
  }

  set nPractised(nPractised) {
    if (this.hasJoined) this.#remember({ ...this.#reply, nPractised });
  }

  /** This and the next throw an error whose message is the key of a text. */
  async join(id) {
    // With one key for the browser, neither a lost reply nor a second tab makes a second annotator.
    const key = this.#joinKeys.get(id) ?? crypto.getRandomValues(new Uint32Array(4)).join("-").padEnd(16, "-");
    this.#joinKeys.set(id, key);
    const joining = { consent: true, external_id: id, session: config.session, join_key: key, consent_version: config.consentVersion };
    const { status, body } = await this.#post(config.joinUrl, { ...joining, condition: config.condition, can_wait: true });
    if (body.token) {
      this.state = "open";
      this.#remember({ ...this.#reply, ...body, typedId: id });
    } else if (status === 409 && body.not_due) [this.state, this.notDue] = [body.not_due, body];
    else if (status === 409) this.state = body.shortage ?? body.state;
    else if (status === 404) this.state = "gone";
    else if (status === 400) throw new Error(config.labUrl ? "lab_wrong_id" : "missing_id");
    else throw new Error("no_connection");
    this.#onChange();
    if (this.hasJoined) this.#scheduleNext();
    else if (status === 409 && this.state !== "closed" && !body.not_due) this.#joinLater(id);
  }

  async answerComprehension(choice) {
    const { status, body } = await this.#post(config.comprehensionUrl, { attempt: this.comprehensionAttempt, choice }, this.#reply.token);
    await this.#receive(status, body, []);
    this.#onChange();
    // If only the reply was lost, the next request brings the result.
    if (this.hasJoined) this.#scheduleNext();
    if (this.isFailing) throw new Error("no_connection");
  }

  /** @param {Answer} answer */
  submit(answer) {
    // One key per answer, so that two tabs cannot overwrite each other's.
    this.wasAnsweredElsewhere = Boolean(this.#outbox.get(`${answer.trial}`));
    if (!this.wasAnsweredElsewhere) this.#outbox.set(`${answer.trial}`, answer);
    this.#onChange();
    this.send();
  }

  /** @param {import("./exposure.js").Viewing} viewing */
  reportViewing(viewing) {
    this.#viewing = viewing;
    this.send();
  }

  /** @param {string} part @param {Object<string, string | number>} answers */
  answerQuestionnaire(part, answers) {
    if (this.questionnaire === part) this.#forms.set(part, { part, answers });
    this.#onChange();
    this.send();
  }

  stop() {
    this.#remember({ ...this.#reply, wantsToStop: true });
    this.#onChange();
    this.send();
  }

  forget() {
    this.#dropDrafts();
    this.#saved.remove(config.externalId);
    this.#joinKeys.remove(this.#reply?.typedId ?? config.externalId);
    this.#adopt(null);
  }

  /** One request at a time, so that an old reply never replaces a newer one. */
  async send() {
    if (this.#isSending || !this.hasJoined) return;
    clearTimeout(this.#timer);
    this.#isSending = true;
    const [form] = this.#forms.values();
    const answers = form ? [] : this.#outbox.values().sort((a, b) => a.trial - b.trial);
    const url = form ? config.questionnaireUrl : this.#reply.wantsToStop && !answers.length ? config.stopUrl : config.answersUrl;
    const viewing = form ? undefined : this.#viewing;
    const { status, body } = await this.#post(url, form ?? { answers, viewing }, this.#reply.token);
    if (viewing === this.#viewing && status > 0 && status < 500) this.#viewing = undefined;
    // A late reply must not bring back someone who was forgotten meanwhile.
    if (!this.hasJoined) {
      this.#isSending = false;
      return;
    }
    // A paused study stores a form too. One that was refused must not hold up the answers behind it.
    if (form && [200, 400, 409].includes(status)) {
      this.#remember({ ...this.#reply, answeredParts: [...(this.#reply.answeredParts ?? []), form.part] });
      this.#forms.remove(form.part);
    }
    await this.#receive(status, body, answers);
    this.#isSending = false;
    this.#onChange();
    if (this.hasJoined) this.#scheduleNext();
  }

  async #receive(status, body, sent) {
    this.isFailing = false;
    if (status === 200 && body.trials) {
      this.state = "open";
      this.#remember({ ...this.#reply, ...body });
      this.wasAnsweredElsewhere ||= body.already_answered.length > 0;
      sent.forEach((answer) => this.#outbox.remove(`${answer.trial}`));
    } else if (status === 409 && body.state) {
      this.state = body.state;
      this.#remember({ ...this.#reply, debrief: body.debrief });
      body.rejected.forEach(({ trial }) => this.#outbox.remove(`${trial}`));
    } else if (status === 401 && body.detail) {
      // The study was deleted, or the installation was reset and no longer knows this person.
      if (await isPageGone()) this.state = "gone";
      this.forget();
    } else {
      this.isFailing = true;
    }
  }

  #scheduleNext() {
    const later = (ms) => this.#later(() => this.send(), ms);
    if (this.isFailing) {
      // Random jitter spreads the annotators' retries after an outage.
      later(this.#retryMs * (0.5 + Math.random()));
      this.#retryMs = Math.min(2 * this.#retryMs, LONGEST_RETRY_MS);
      return;
    }
    this.#retryMs = FIRST_RETRY_MS;
    if (this.nUnsaved || this.#viewing) later(0);
    else if (this.ending) return;
    else if (this.#reply.wantsToStop) later(0);
    else if (this.state === "paused") later(POLL_MS);
    else if (this.state === "open" && !this.trials.length) later(0);
  }

  /** A tab that nobody is looking at would take places and leave them unanswered. */
  #joinLater(id) {
    this.#later(() => (document.hidden ? this.#joinLater(id) : this.join(id).catch(() => this.#joinLater(id))), POLL_MS);
  }

  #later(action, ms) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, ms);
  }

  /** A tab that fell behind would show a trial that is answered, or ask for consent again. */
  #followOtherTabs() {
    const saved = this.#saved.get(config.externalId);
    // The next participant has begun in another tab.
    if (config.labUrl && this.hasJoined && saved?.token !== this.#reply.token && !this.nUnsaved) return startAfresh();
    if (!saved) return;
    if (!this.hasJoined) this.state = "open";
    this.#adopt(saved);
    this.#onChange();
    // The other tab may close before it has sent its answers.
    if (this.nUnsaved && !this.isFailing) this.#later(() => this.send(), POLL_MS);
  }

  #remember(reply) {
    // Someone who goes on in another browser may be in the middle of a block, and gets no second break.
    if (reply.block?.number > this.block?.number) reply.breakEndsAt = Date.now() + 1_000 * config.breakSeconds;
    this.#saved.set(config.externalId, reply);
    this.#adopt(reply);
    this.#dropDrafts(this.questionnaire);
  }

  #dropDrafts(duePart) {
    for (const part of ["before", "after"]) if (part !== duePart) this.#drafts?.remove(part);
  }

  #adopt(reply) {
    if (reply?.token !== this.#reply?.token) {
      [this.#outbox, this.#forms, this.#drafts] = ["outbox", "forms", "drafts"].map((kind) => reply && new Storage(`tercet/${kind}/${reply.token}/`));
    }
    this.#reply = reply;
  }
}
