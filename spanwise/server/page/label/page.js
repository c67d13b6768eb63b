// Starts the page, passes keys and clicks to their actions, and tries again what could not be done.
import "./words.js";
import { byId, onSubmit } from "../dom.js";
import { isChinese, speak, words, write } from "../words.js";
import { ACTIONS, choose, nextSuggestion, setFact } from "./actions.js";
import { loadState, state, useToken } from "./api.js";
import { desk, goOn, update } from "./desk.js";
import { isoDate } from "./edits.js";
import { actionOf, mayRepeat, showKeys } from "./keys.js";
import { drafts, flush, recover, withStorage } from "./saving.js";
import { readSelection } from "./text.js";
import { drawTraining } from "./training.js";
import { TYPED, draw, reveal } from "./view.js";

const RETRY_MILLISECONDS = 1000;
const tagged = byId("tagged");
const focusNote = () => tagged.focus({ preventScroll: true });
let isCutOff = false;
let isCatchingUp = false;

async function attempt(work) {
  try {
    await work();
  } catch (error) {
    if (!error.words) {
      write(byId("error"), "pageFailed", error.message);
      throw error;
    }
    isCutOff ||= ["serverGone", "oldAddress", "otherFile"].includes(error.words[0]);
    write(byId("error"), ...error.words);
  }
}

async function catchUp() {
  if (isCatchingUp) return;
  isCatchingUp = true;
  await attempt(async () => {
    const [isFirst, wasFailing] = [!state, isCutOff || drafts.length > 0];
    await loadState();
    if (isFirst) recover();
    await flush();
    isCutOff = false;
    if (wasFailing && !drafts.length) write(byId("error"));
    if (desk.awaitsNext && !desk.isMoving) await goOn();
  }).finally(() => (isCatchingUp = false));
}

function switchLanguage() {
  speak(byId("language").lang);
  withStorage((storage) => storage.setItem("language", document.documentElement.lang));
}

function act(name, value) {
  const action = { ...ACTIONS, help: showKeys, language: switchLanguage }[name];
  if (name !== "language" && (!state || desk.isMoving)) return;
  // Going on would drop a mistyped date.
  if (name !== "close" && desk.chosen !== null && !byId("fields").reportValidity()) return;
  write(byId("said"));
  if (!isCutOff && !drafts.length) write(byId("error"));
  focusNote();
  attempt(() => action(value));
  reveal();
}

addEventListener("keydown", (event) => {
  const { target, key, isComposing, repeat } = event;
  if (isComposing || byId("dialog").open) return;
  if (target.matches("input")) {
    if (key === "Escape" && event.keyCode !== 229) leaveField();
    return;
  }
  const [name, value] = actionOf(event) ?? [];
  if (!name || (target.matches("button") && ["check", "accept"].includes(name))) return;
  event.preventDefault();
  if (!repeat || mayRepeat(name)) act(name, value);
});

addEventListener("click", ({ target, detail: clicks }) => {
  const { act: name, value } = target.closest("[data-act]")?.dataset ?? {};
  // The second half of a double click would check the next note unread.
  if (name && (clicks < 2 || mayRepeat(name) || name === "undo")) act(name, value);
});

document.addEventListener("selectionchange", () => {
  const range = desk.note && readSelection();
  if (range && range.anchor !== range.focus) update({ range, chosen: null });
});
tagged.addEventListener("mousedown", ({ shiftKey, button }) => {
  if (!shiftKey && !button) getSelection().removeAllRanges(); // Or a drag would move the old selection.
  byId("picture").classList.add("dragging");
});
addEventListener("mouseup", ({ target }) => {
  byId("picture").classList.remove("dragging");
  if (!tagged.contains(target) || desk.isMoving) return;
  const [range, mark] = [readSelection(), target.closest("mark")];
  if (!mark || range?.anchor !== range?.focus) return update({ range, chosen: null });
  choose(Number(mark.dataset.number));
  reveal();
  if (desk.linking !== null) act("link");
});

for (const field of TYPED.map(byId)) {
  field.addEventListener("input", () => field.setCustomValidity(""));
  field.addEventListener("change", () => {
    const typed = field.value.trim();
    const value = typed && field.id === "date" ? isoDate(typed) : typed;
    if (value !== null) return desk.chosen === null || setFact(field.id, value);
    field.setCustomValidity(words("badDate"));
    write(byId("said"), "badDate");
  });
}

function leaveField() {
  focusNote();
  write(byId("said"));
  draw();
}

onSubmit("fields", leaveField);

function connect(address) {
  useToken(address);
  byId("token").value = "";
  focusNote();
  catchUp();
}

onSubmit("login", () => connect(byId("token").value));
addEventListener("hashchange", () => connect(location.hash));
addEventListener("desk", draw);
addEventListener("state", draw);
addEventListener("state", drawTraining);
addEventListener("laid", () => {
  write(byId("said"), desk.note ? "hint" : "");
  // On a phone, the editor would cover the note before it is read.
  const first = desk.note && matchMedia("(min-width: 52rem)").matches && nextSuggestion();
  if (first) update({ chosen: desk.note.entities.indexOf(first) });
  focusNote();
  scrollTo(0, 0);
  reveal();
});
addEventListener("language", () => {
  const [lang, textContent] = isChinese() ? ["en", "English"] : ["zh-CN", "中文"];
  Object.assign(byId("language"), { lang, textContent });
  draw({ anew: true });
  drawTraining();
});
let width = 0; // Lines break elsewhere when it changes.
new ResizeObserver(([{ contentRect }]) => {
  if (contentRect.width !== width) requestAnimationFrame(() => draw({ anew: true }));
  width = contentRect.width;
}).observe(byId("desk"));
setInterval(() => (isCutOff || drafts.length || state?.training.state === "running") && catchUp(), RETRY_MILLISECONDS);

const asked = new URLSearchParams(location.search).get("lang");
speak(asked ?? withStorage((storage) => storage.getItem("language")) ?? navigator.language);
connect(location.hash);
