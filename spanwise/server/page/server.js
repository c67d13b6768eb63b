// Calls to the server, and what the user sees of one: its status, its error and a way to cancel it.
import { HEADERS } from "./diagnostics.js";
import { byId } from "./dom.js";
import { write } from "./words.js";

// By status. 502 and 504 are a proxy's.
const CAUSES = {
  413: "tooLarge", 422: "unreadable", 429: "busy",
  502: "unreachable", 503: "unreachable", 504: "timedOut",
};

export let model = null; // The last answer of GET /model.

// An error that is told in the page's language.
export class Trouble extends Error {
  constructor(...words) {
    super(words[0]);
    this.words = words;
  }
}

// A proxy answers for the server with a page, with nothing, or with JSON of its own.
function ownAnswer({ ok }, text) {
  try {
    const answer = JSON.parse(text);
    return ok || typeof answer.error === "string" ? answer : null;
  } catch {
    return null;
  }
}

export async function call(route, signal, body) {
  // No real token has characters outside ASCII, and fetch would throw on them.
  const token = byId("token").value.trim().replace(/[^!-~]/g, "?");
  const headers = token ? { ...HEADERS, Authorization: `Bearer ${token}` } : HEADERS;
  let response, text;
  try {
    response = await fetch(route, { method: body === undefined ? "GET" : "POST", headers, signal, body });
    text = await response.text();
  } catch {
    throw new Trouble("unreachable");
  }
  if (response.status === 401) {
    byId("login").hidden = false;
    byId("token").focus();
    throw new Trouble(token ? "wrongToken" : "needsToken");
  }
  const answer = ownAnswer(response, text) ?? { error: `HTTP ${response.status}` };
  if (answer.error) throw new Trouble(CAUSES[response.status] ?? "failed", answer.words ? answer : answer.error);
  return answer;
}

// Asked before each job, as the server may have been restarted with other steps.
export async function loadModel(signal) {
  const latest = await call("model", signal);
  byId("login").hidden = true;
  for (const error of document.querySelectorAll("[data-words=needsToken], [data-words=wrongToken]")) write(error);
  if (JSON.stringify(latest) === JSON.stringify(model)) return;
  model = latest;
  dispatchEvent(new Event("model"));
}

export const hasChangedSince = (earlier) => earlier.chain_digest !== model.chain_digest;

// One job at a time, for the form whose elements' ids start with `prefix`.
export class Jobs {
  #pending = null;

  constructor(prefix) {
    const [status, error, button, submit] = ["status", "error", "cancel", "submit"].map((name) => byId(prefix + name));
    Object.assign(this, { status, error, button, submit });
    this.button.addEventListener("click", () => {
      this.cancel();
      submit.focus();
    });
    this.button.form.addEventListener("keydown", ({ key, isComposing }) => {
      if (key === "Escape" && !isComposing) this.cancel();
    });
  }

  get isBusy() {
    return this.#pending !== null;
  }

  // Resolves to what `work` gives, or to nothing if it failed or was stopped.
  // The button can replace a mere preview, which may start as the pointer goes down on it.
  async run(work, isPreview = false) {
    this.#pending?.abort();
    this.#lock(!isPreview);
    const mine = (this.#pending = new AbortController());
    this.report("working");
    this.button.hidden = false;
    try {
      await loadModel(mine.signal);
      const result = await work(mine.signal);
      if (mine.signal.aborted) return undefined;
      this.report();
      return result;
    } catch (error) {
      if (!mine.signal.aborted) this.fail(error);
      return undefined;
    } finally {
      if (this.#pending === mine) this.#end();
    }
  }

  cancel() {
    if (!this.isBusy) return;
    this.#end();
    this.report("cancelled");
  }

  report(...words) {
    write(this.status, ...words);
    write(this.error);
  }

  fail(error) {
    write(this.status);
    write(this.error, ...(error.words ?? ["failed", error.message]));
  }

  #end() {
    this.#pending.abort();
    this.#pending = null;
    this.button.hidden = true;
    this.#lock(false);
  }

  // A disabled button hears no Esc and loses the focus, so its form holds it meanwhile.
  #lock(isLocked) {
    const [from, to] = isLocked ? [this.submit, this.submit.form] : [this.submit.form, this.submit];
    const hadFocus = document.activeElement === from;
    this.submit.disabled = isLocked;
    if (hadFocus) to.focus({ preventScroll: true });
  }
}
