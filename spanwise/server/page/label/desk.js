// The note on the desk, what is selected in it, and the way to other notes and back.
import { ask, loadState } from "./api.js";
import { draftOf, drafts, flush, revisions, save } from "./saving.js";
import { readText } from "./text.js";

const UNSELECTED = {
  chosen: null, // An entity's number,
  range: null, // or else the anchor and focus of the selected text.
  linking: null, // The number of the entity at which a new link starts.
  lesson: null, // The correction that may be applied to other notes.
};
export const desk = { note: null, isMoving: false, awaitsNext: true, ...UNSELECTED };
const steps = { undo: [], redo: [] };
export const trail = []; // The keys of earlier notes, the latest last.
const passed = new Set(); // Second looks that were put off.

export function update(changes) {
  if (changes.note && changes.note.key !== desk.note?.key) readText(changes.note.text);
  Object.assign(desk, changes);
  dispatchEvent(new Event("desk"));
}

// A checked note stays checked when it is corrected.
export function change(note, selection = {}, status = note.status === "checked" ? "checked" : "open") {
  steps.undo.push({ note: desk.note, chosen: desk.chosen });
  steps.redo = [];
  amend({ ...note, status }, selection);
}

// A change that is undone together with the one before it.
export function amend(note, selection = {}) {
  save(note);
  update({ note, awaitsNext: false, ...selection });
}

export function travel(from, to) {
  const { note, chosen } = steps[from].pop() ?? {};
  if (!note) return;
  if (note.key === desk.note?.key) steps[to].push({ note: desk.note, chosen: desk.chosen });
  amend(note.status === "new" ? { ...note, status: "open" } : note, { ...UNSELECTED, chosen });
}

function lay(note) {
  // Undoing must not wipe out what was done elsewhere.
  if (note && note.revision !== revisions.get(note.key) && !draftOf(note.key)) {
    for (const way in steps) steps[way] = steps[way].filter((each) => each.note.key !== note.key);
    revisions.set(note.key, note.revision);
  }
  const { status, entities, relations } = draftOf(note?.key) ?? note ?? {};
  update({ ...UNSELECTED, note: note && { ...note, status, entities, relations }, awaitsNext: false });
  dispatchEvent(new Event("laid"));
}

// No key acts meanwhile, since it would act on a note that nobody has seen.
async function move(fetchNote) {
  desk.isMoving = true;
  try {
    await flush();
    const { note } = await fetchNote();
    await loadState();
    lay(note);
  } finally {
    desk.isMoving = false;
  }
}

export async function goOn() {
  const left = desk.note;
  if (left?.doubts.length) passed.add(left.key);
  desk.awaitsNext = true;
  const keys = () => [left, ...drafts].filter(Boolean).map(({ key }) => key);
  await move(() => ask("next", { exclude: [...passed, ...keys()] }));
  if (left && trail.at(-1) !== left.key) trail.push(left.key);
}

export const goTo = (key) => move(() => ask(`note?${new URLSearchParams({ key })}`));

addEventListener("yielded", ({ detail: theirs }) => {
  if (theirs.key === desk.note?.key) lay(theirs);
});
