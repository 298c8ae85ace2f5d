// The run that is being put together. It outlasts a reload.

import { post } from "../lib/api.js";
import { kept } from "../lib/session.js";

const KEY = "draft";
const TYPING_PAUSE_MS = 250;

/**
 * `stored` is the stored version that `content` is of, or was edited from. `name` is for a text that has none of its
 * own, and `typed` says that the text exists nowhere else.
 */
export const noSkill = () => ({ content: "", filename: null, name: null, stored: null, typed: false });

/** `loaded` is the suite's cases as last read or saved. Its eval file asks for `suite_kind` and `suite_repeats`. */
export const noCases = () => ({
  suite_id: null,
  wantsNewSuite: false,
  loaded: null,
  generating: null,
  cases: [],
  setup: {},
  packages: {},
  suite_kind: null,
  suite_repeats: null,
});

/** `options` are fields of the request. `inherited` names those that suit only the earlier run that they came from. */
const noRun = () => ({ kind: "", models: [], competitors: [], options: {}, inherited: [] });

/** The draft of a run, which emits "change". `unanswered` is a start of this very draft whose reply never came. */
export class Draft extends EventTarget {
  now = { ...noSkill(), ...noCases(), ...noRun(), ...kept.get(KEY) };
  #reading = {};

  set(changes) {
    Object.assign(this.now, { unanswered: null }, changes);
    kept.set(KEY, this.now);
    this.dispatchEvent(new Event("change"));
  }

  /** Change a field of a case, a check or the options in place, so that the control being used is not redrawn. */
  edit(part, name, value) {
    if (value === undefined) delete part[name];
    else part[name] = value;
    this.set({});
  }

  /** Call `draw` at once, and whenever one of the named fields is replaced. */
  watch(names, draw) {
    let drawn = [];
    const check = () => {
      const values = names.map((name) => this.now[name]);
      if (values.every((value, at) => value === drawn[at])) return;
      drawn = values;
      draw();
    };
    this.addEventListener("change", check);
    check();
  }

  get cases() {
    return this.now.cases.filter((each) => each.prompt.trim());
  }

  get hasText() {
    return this.now.content.trim() !== "";
  }

  get hasUnsavedText() {
    return this.now.typed && this.hasText && !this.source.id;
  }

  get hasUnsavedCases() {
    return this.cases.length > 0 && JSON.stringify(this.cases) !== this.now.loaded;
  }

  get source() {
    const { content, filename, name, stored } = this.now;
    return stored?.content === content ? { id: stored.id, version: stored.version } : { content, filename, name };
  }

  /** Resolve with the server's reading of the text: its name, its type and what is wrong with it. */
  read() {
    const { content, filename, name } = this.now;
    if (this.#reading.content !== content) {
      const reply = post("/v1/skills/read", { content, filename, name });
      reply.catch(() => (this.#reading = {}));
      this.#reading = { content, reply };
    }
    return this.#reading.reply;
  }

  /** Resolve with the skill's name and type, or with null if there is no skill. */
  async identity() {
    const { stored } = this.now;
    return this.hasText && !this.source.id ? this.read() : stored;
  }

  /** Say whether the skill's name was changed, which makes it another skill, with a history of its own. */
  async isRenamed() {
    const { stored } = this.now;
    return stored != null && (await this.identity()).name !== stored.name;
  }

  /** Resolve with the run's request, but for its kind. */
  async request() {
    const renamed = await this.isRenamed();
    const { models, competitors, options, setup, packages, suite_id } = this.now;
    const suite = { suite_id: renamed ? null : suite_id, cases: this.cases, setup, packages };
    return { ...options, ...suite, skill: this.source, models, competitors };
  }
}

/** Call `work` once the draft has stopped changing. Its signal is aborted by the next change. */
export function whenSettled(draft, work) {
  let timer;
  let latest = new AbortController();
  function changed() {
    clearTimeout(timer);
    latest.abort();
    latest = new AbortController();
    const { signal } = latest;
    timer = setTimeout(() => work(signal), TYPING_PAUSE_MS);
  }
  draft.addEventListener("change", changed);
  changed();
}
