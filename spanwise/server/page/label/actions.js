// All that a key or a button can do.
import { byId, make } from "../dom.js";
import { coding } from "../record.js";
import { words, write } from "../words.js";
import { ask, loadState, state } from "./api.js";
import { amend, change, desk, goOn, goTo, trail, travel, update } from "./desk.js";
import { option, pick, pickName, preview, show } from "./dialogs.js";
import { accepted, checked, inOrder, isSame, overlaps, reshaped, withEntity, withFact, withLink, without } from "./edits.js";
import { discardRefused, flush } from "./saving.js";
import { lastOffset, mentionOf, nudged, spanOf, step } from "./text.js";
import { candidateName, openDoubts } from "./view.js";

const PAGE = 50;

const say = (...what) => write(byId("said"), ...what);
const entity = () => desk.note.entities[desk.chosen];
const lessonOf = (each) => ({ mention: mentionOf(each), type: each.type, ...(each.codes?.length && { codes: each.codes }) });

// The first suggestion after the chosen entity, or else the first of all.
export function nextSuggestion() {
  const order = inOrder(desk.note);
  const waiting = [...order.slice(order.indexOf(desk.chosen) + 1), ...order];
  return waiting.map((number) => desk.note.entities[number]).find((each) => each.suggested && each !== entity());
}

export function choose(number) {
  const chosen = desk.note.entities[number];
  update({ chosen: chosen ? number : null, range: null, lesson: chosen && lessonOf(chosen) });
}

function goToSuggestion(note, lesson) {
  const number = note.entities.indexOf(nextSuggestion());
  change(note, { chosen: number < 0 ? null : number, linking: null, lesson });
}

// Puts an entity that has new ends or a new type, and then has the steps give it its facts.
async function put(note, index, made) {
  if (note.entities.some((each, number) => number !== index && isSame(each, made))) return say("twin");
  change(withEntity(note, index, made), { chosen: index, range: null, linking: null, lesson: lessonOf(made) });
  const { key, entities, is_dev: isDev } = desk.note;
  if (!state.types.includes(made.type)) await loadState("types", { type: made.type });
  if (isDev) return;
  const { entity: found } = await ask("facts", { key, entities, index });
  // Facts that come after the user has gone on would be labels that nobody saw.
  const isInView = () => desk.note?.entities[index] === made && !desk.awaitsNext;
  if (isInView()) amend(withEntity(desk.note, index, found));
}

// Selected text takes the place of the suggestions that it touches, and nests with a person's entities.
function add(span, type) {
  const isReplaced = (each) => overlaps(each, span) && (each.suggested || isSame(each, { ...span, type: each.type }));
  const old = desk.note.entities.find((each) => isSame(each, { ...span, type })) ?? desk.note.entities.find(isReplaced);
  const note = without(desk.note, (each) => each !== old && each.suggested && isReplaced(each));
  return put(note, old ? note.entities.indexOf(old) : note.entities.length, reshaped(old ?? {}, { ...span, type }));
}

async function setType(type) {
  const span = desk.note && desk.range && spanOf(desk.range);
  if (span) return add(span, type);
  if (desk.chosen !== null) return put(desk.note, desk.chosen, reshaped(entity(), { type }));
  if (!state.types.includes(type)) await loadState("types", { type });
  say("selectFirst");
}

function moveEnd(side, by) {
  const span = nudged(entity(), side, Number(by));
  return span && put(desk.note, desk.chosen, reshaped(entity(), span));
}

export function setFact(name, value) {
  const changed = withFact(entity(), name, value);
  change(withEntity(desk.note, desk.chosen, changed), { lesson: lessonOf(changed) });
}

async function pickCode() {
  const { type, codes = [] } = entity();
  const own = Object.values(coding(entity())).flat();
  const answer = await pick(words("codeOf", mentionOf(entity())), async (typed) => {
    const query = { query: typed || mentionOf(entity()), type };
    const found = state.has_codes ? await ask("codes", query).then(({ candidates }) => candidates, () => []) : [];
    const all = [...new Map([...(typed ? [] : own), ...found].map((each) => [each.code, each])).values()];
    const options = all.map((each) => option(JSON.stringify([each.code]), candidateName(each)));
    const asTyped = typed.normalize("NFKC").split(",").map((each) => each.trim()).filter(Boolean);
    const last = typed ? words("useCode", asTyped.join(", ")) : codes.length > 0 && words("removeCode");
    return [...options, last && option(JSON.stringify(asTyped), last)];
  });
  if (answer && desk.chosen !== null) setFact("codes", JSON.parse(answer));
}

async function link() {
  const { linking: head, chosen: tail, note } = desk;
  if (head === null || head === tail) return update({ linking: head === null ? tail : null });
  const names = new Set([...note.relations.map(({ type }) => type).reverse(), ...state.relation_types]);
  const type = await pickName(words("linkOf", ...[head, tail].map((each) => mentionOf(note.entities[each]))), [...names]);
  if (!type || desk.linking === null) return update({ linking: null });
  change(withLink(desk.note, { head, tail, type }), { linking: null });
  await loadState("types", { relation_type: type });
}

// Actions on the chosen entity.
const ON_ENTITY = {
  remove: () => goToSuggestion(without(desk.note, (each) => each === entity()), { mention: mentionOf(entity()), type: null }),
  start: (by) => moveEnd("start", by),
  end: (by) => moveEnd("end", by),
  fact(pair) {
    const [name, value] = JSON.parse(pair);
    setFact(name, name === "codes" || entity().attributes?.[name] !== value ? value : "");
  },
  // With none, it starts at the second value, as the first goes without saying.
  cycle(name) {
    const values = state.attributes[name];
    setFact(name, values[(Math.max(values.indexOf(entity().attributes?.[name]), 0) + 1) % values.length]);
  },
  field: (id) => byId(id).focus() ?? byId(id).select(),
  code: pickCode,
  link,
  acceptLink: (number) => change(withLink(desk.note, desk.note.relations[number])),
  unlink: (number) => change({ ...desk.note, relations: desk.note.relations.filter((_, each) => each !== Number(number)) }),
};

// Actions on the note.
const ON_NOTE = {
  accept() {
    if (!entity()?.suggested) return choose(desk.note.entities.indexOf(nextSuggestion()));
    goToSuggestion(withEntity(desk.note, desk.chosen, accepted(entity())), lessonOf(entity()));
  },
  close: () => update({ chosen: null, range: null, linking: null }),
  neighbour(by) {
    const order = inOrder(desk.note);
    const afterCaret = order.findIndex((each) => desk.note.entities[each].start >= (desk.range?.focus ?? 0));
    const place = desk.chosen === null ? Math.max(afterCaret, 0) - (by < 0) : order.indexOf(desk.chosen) + by;
    choose(order.at(place % order.length));
  },
  caret({ by, unit, extend }) {
    const edge = entity()?.[by > 0 === extend ? "start" : "end"] ?? 0;
    const { anchor, focus: from } = desk.range ?? { anchor: edge, focus: edge };
    const isLeaving = entity() && !extend && unit === "grapheme";
    const focus = unit === "note" ? Math.max(by, 0) * lastOffset() : isLeaving ? from : step(from, by, unit);
    update({ chosen: null, range: { anchor: extend ? anchor : focus, focus } });
  },
  yield(place) {
    const { given, proposed } = openDoubts()[place] ?? {};
    if (!given) return;
    const isGiven = (each) => given.some((one) => isSame(one, each));
    const number = desk.note.entities.findIndex(isGiven);
    // One for one, it keeps its facts and links.
    if (given.length === 1 && proposed.length === 1) {
      const [{ start, end, type }] = proposed;
      return put(desk.note, number, reshaped(desk.note.entities[number], { start, end, type }));
    }
    const note = without(desk.note, isGiven);
    change({ ...note, entities: [...note.entities, ...proposed.map(accepted)] }, { chosen: null, linking: null });
  },
  async spread() {
    const { lesson, note } = desk;
    if (!lesson || note.is_dev) return;
    await flush();
    const ticked = await preview(lesson, await ask("same", { key: note.key, ...lesson }));
    if (!ticked.length) return;
    const matches = ticked.map(({ key, revision, start }) => ({ key, revision, start }));
    const { applied, conflicts } = await ask("apply", { ...lesson, matches });
    say("applied", applied, conflicts.length);
  },
};

async function earlier(offset = 0) {
  await flush();
  const { total, notes } = await ask(`notes?offset=${offset}&limit=${PAGE}`);
  const options = notes.map(({ key, id, status, is_dev: isDev, entities, snippet }) =>
    option(`=${key}`, snippet, make("small", words("listed", id, words(status), isDev, entities))));
  const more = offset + PAGE < total && option("more", words("older"));
  const answer = await show(words("earlier"), total ? [...options, more] : [make("p.hint", words("noneYet"))]);
  if (answer) await (answer === "more" ? earlier(offset + PAGE) : goTo(answer.slice(1)));
}

const guarded = (actions, isPossible) => Object.fromEntries(Object.entries(actions).map(
  ([name, action]) => [name, (value) => (isPossible() ? action(value) : say("selectFirst"))]));

export const ACTIONS = {
  ...guarded(ON_ENTITY, () => desk.chosen !== null),
  ...guarded(ON_NOTE, () => desk.note),
  type: (place) => state.types[place] && setType(state.types[place]),
  async anyType() {
    const span = desk.note && (desk.range ? spanOf(desk.range) : entity());
    const type = await pickName(span ? words("typeOf", mentionOf(span)) : words("type"), state.types);
    if (type) await setType(type);
  },
  check() {
    if (desk.linking !== null) return ACTIONS.link();
    if (desk.note) change(checked(desk.note));
    return goOn();
  },
  skip() {
    if (desk.note && desk.note.status !== "checked") change(desk.note, {}, "skipped");
    return goOn();
  },
  async back() {
    while (trail.length && trail.at(-1) === desk.note?.key) trail.pop();
    await (trail.length ? goTo(trail.at(-1)) : earlier());
  },
  earlier: () => earlier(),
  undo: () => travel("undo", "redo"),
  redo: () => travel("redo", "undo"),
  retrain: () => byId("retrain").disabled || flush().then(() => loadState("retrain", {})),
  discard: () => discardRefused().then(() => desk.note && goTo(desk.note.key)),
};
