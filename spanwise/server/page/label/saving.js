// Changes on their way to the disk. Until the server confirms one, the browser keeps a draft of it,
// which has offsets and labels but none of the note's text.
import { byId } from "../dom.js";
import { write } from "../words.js";
import { ask, state } from "./api.js";
import { settle } from "./dialogs.js";
import { linesOf } from "./edits.js";

export const drafts = [];
export const revisions = new Map(); // By key: what this tab last read or wrote.

let sending = null;
let failure = null;
let isKept = true;

const prefix = () => `draft ${state.project} `;
const newName = () => prefix() + crypto.getRandomValues(new Uint32Array(2)).join("-");
export const draftOf = (key) => drafts.findLast((draft) => draft.key === key);

// Storage may be forbidden, or on the disk that is full.
export function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    isKept = false;
  }
}

function keep(draft) {
  const entities = draft.entities.map(({ text, evidence, ...rest }) => rest);
  withStorage((storage) => storage.setItem(draft.name, JSON.stringify({ ...draft, entities })));
}

function drop(draft) {
  drafts.splice(drafts.indexOf(draft), 1);
  withStorage((storage) => storage.removeItem(draft.name));
}

// Takes over what closed tabs left. That of an open one is then sent twice, which does no harm.
export function recover() {
  withStorage((storage) => {
    for (const name of Object.keys(storage).filter((each) => each.startsWith(prefix()))) {
      drafts.push({ ...JSON.parse(storage.getItem(name)), name: newName() });
      keep(drafts.at(-1));
      if (isKept) storage.removeItem(name);
    }
  });
}

function digest(note) {
  const text = [note.status, ...linesOf(note).sort()].join("\n");
  return Array.from(text).reduce((hash, each) => Math.imul(hash ^ each.codePointAt(0), 16777619), 2166136261);
}

export function save(note) {
  const { key, status, entities, relations } = note;
  if (!draftOf(key)) drafts.push({ name: newName(), key, revision: revisions.get(key), versions: [] });
  const draft = Object.assign(draftOf(key), { status, entities, relations, isRefused: false });
  draft.versions.push(digest(note));
  keep(draft);
  flush();
}

async function send(draft) {
  const { key, revision, status, entities, relations, versions: { length: sent } } = draft;
  try {
    draft.revision = (await ask("save", { key, revision, status, entities, relations })).revision;
    revisions.set(key, draft.revision);
    draft.versions.splice(0, sent);
  } catch (error) {
    if (error.answer?.kind !== "conflict") throw error;
    const theirs = error.answer.note;
    // An earlier version of this very draft may have arrived, and only its answer been lost.
    if (!draft.versions.includes(digest(theirs)) && !(await settle(draft, theirs))) {
      drop(draft);
      return dispatchEvent(new CustomEvent("yielded", { detail: theirs }));
    }
    draft.revision = theirs.revision;
  }
  (draft.versions.length ? keep : drop)(draft);
}

async function sendAll() {
  for (let draft; (draft = drafts.find(({ isRefused }) => !isRefused)); ) {
    try {
      await send(draft);
    } catch (error) {
      failure = error;
      if (error.mayPass) return;
      draft.isRefused = true;
    }
  }
  if (!drafts.length) failure = null;
}

// Resolves when each draft is saved or has failed.
export function flush() {
  sending ??= sendAll().finally(() => {
    sending = null;
    showSaving();
  });
  showSaving();
  return sending;
}

export function discardRefused() {
  drafts.filter(({ isRefused }) => isRefused).forEach(drop);
  return flush();
}

function showSaving() {
  const hasFailed = failure && drafts.length > 0;
  write(byId("saved"), hasFailed ? "notSaved" : drafts.length ? "saving" : "saved");
  if (hasFailed) write(byId("error"), ...(failure.words ?? ["failed", failure.message]));
  write(byId("unsaved"), hasFailed ? (isKept ? "kept" : "notKept") : "", drafts.length);
  byId("discard").hidden = !drafts.some(({ isRefused }) => isRefused);
}

addEventListener("beforeunload", (event) => {
  document.activeElement.blur(); // Commits what is being typed.
  if (drafts.length) event.preventDefault();
});
