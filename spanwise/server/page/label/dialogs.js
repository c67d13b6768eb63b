// The questions that the page asks, one at a time.
import { byId, fill, make } from "../dom.js";
import { factWord, words } from "../words.js";
import { linesOf } from "./edits.js";

const CONTEXT = 4; // Characters on each side of an entity.
const dialog = byId("dialog");
let turn = Promise.resolve();

function button(name, properties, ...children) {
  return Object.assign(make(name, ...children), properties);
}

// Resolves to the value of the button that was pressed, or to "" if the dialog was closed.
export function show(question, content, { mustAnswer = false } = {}) {
  return (turn = turn.then(() => new Promise((resolve) => {
    byId("question").textContent = question;
    byId("leave").hidden = mustAnswer;
    fill(byId("content"), content.filter(Boolean));
    const end = (value) => {
      dialog.onclose = null;
      dialog.close();
      byId("tagged").focus({ preventScroll: true });
      resolve(value);
    };
    byId("leave").onclick = () => end("");
    dialog.onclose = () => dialog.open || (mustAnswer ? dialog.showModal() : end(""));
    byId("answer").onsubmit = (event) => {
      event.preventDefault();
      if (event.submitter) end(event.submitter.value);
    };
    dialog.showModal();
    byId("content").querySelector("[autofocus], .option")?.focus();
  })));
}

export const option = (value, ...label) => button("button.option", { value }, ...label);

// `search` gives the options for what is typed. Enter takes the first.
export function pick(question, search) {
  const field = Object.assign(make("input"), { autofocus: true, ariaLabel: question, placeholder: words("typeHere") });
  const list = make("div");
  field.oninput = async () => {
    const { value } = field;
    list.replaceChildren(); // Or Enter would take an answer to the earlier words.
    const options = await search(value.trim());
    if (value === field.value) fill(list, options.filter(Boolean));
  };
  field.oninput();
  return show(question, [field, list]);
}

export function pickName(question, names) {
  const folded = (name) => name.normalize("NFKC").toLowerCase();
  return pick(question, (typed) => {
    const found = names.filter((name) => folded(name).includes(folded(typed)));
    const same = found.filter((name) => folded(name) === folded(typed));
    const options = [...new Set([...same, ...found])].map((name) => option(name, name));
    return [...options, typed && !same.length && option(typed, words("addName", typed))];
  });
}

// Resolves to whether this tab's version is to replace the saved one.
export async function settle(mine, theirs) {
  const points = Array.from(theirs.text);
  const cut = (start, end) => points.slice(Math.max(start, 0), end).join("");
  const placed = ({ start, end }) => `${cut(start - CONTEXT, start)}[${cut(start, end)}]${cut(end, end + CONTEXT)}`;
  const lines = (note, ...forReaders) => [words(note.status), ...linesOf(note, ...forReaders)];
  const side = (name, own, other) => {
    const [exact, shared] = [lines(own), new Set(lines(other))];
    const differences = lines(own, placed, factWord).filter((_, place) => !shared.has(exact[place]));
    const items = (differences.length ? differences : [words("nothingMore")]).map((line) => make("li", line));
    return make("section", make("h3", words(name)), make("ul", ...items), button("button", { value: name }, words(`${name}Wins`)));
  };
  // The focus is on neither button, as the user may be in the middle of pressing keys.
  const explanation = Object.assign(make("p.hint", words("conflictWhy")), { tabIndex: -1, autofocus: true });
  const sides = make("div.sides", side("theirs", theirs, mine), side("mine", mine, theirs));
  return (await show(words("conflict", theirs.id), [explanation, sides], { mustAnswer: true })) === "mine";
}

// Resolves to the matches that the user has left ticked.
export async function preview({ mention, type }, { total, matches }) {
  // Inside a longer entity, the same characters are seldom the same thing.
  const isInside = ({ start, end, current }) => current.some((each) => each.end - each.start > end - start);
  const boxes = matches.map((match) => Object.assign(make("input"), { type: "checkbox", checked: !isInside(match) }));
  const rows = matches.map(({ id, status, left, right, current }, place) => {
    const now = current.map((each) => `${each.text} ${each.type}`).join(", ");
    const about = [id, words(status), now && words("replaces", now)].filter(Boolean).join(" · ");
    return make("label.match", boxes[place], make("span", left, make("b", mention), right, make("small", about)));
  });
  const apply = matches.length > 0 && button("button.primary", { value: "apply", autofocus: true }, words("apply"));
  const content = [make("p.hint", words("matches", matches.length, total)), make("div.matches", ...rows), apply];
  return (await show(words("lesson", mention, type), content)) ? matches.filter((_, place) => boxes[place].checked) : [];
}

dialog.addEventListener("keydown", (event) => {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const stops = [...byId("content").querySelectorAll("input, button")];
  if (!by || event.isComposing || !stops.length) return;
  event.preventDefault();
  stops.at((stops.indexOf(event.target) + by) % stops.length).focus();
});
