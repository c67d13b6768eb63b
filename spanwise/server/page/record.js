// What a record says, in the words of a label. Evidence may be any JSON.
import { factWord } from "./words.js";

const SIGNS = new Map([["affirmed", "✓"], ["negated", "✗"], ["uncertain", "?"]]);
const UNSAID = new Map([["subject", "patient"], ["time", "current"]]);
const RULED = ["status", "subject", "time"];

// As `min_score` does. A relation also goes with either of its entities, and the rest are renumbered.
export function above({ entities, relations = [], ...rest }, threshold) {
  const isKept = ({ score = 1 }) => score >= threshold;
  const kept = entities.filter(isKept);
  const numbers = new Map(kept.map((entity, number) => [entity, number]));
  const renumbered = relations
    .filter(isKept)
    .map((each) => ({ ...each, head: numbers.get(entities[each.head]), tail: numbers.get(entities[each.tail]) }))
    .filter(({ head, tail }) => head !== undefined && tail !== undefined);
  return { ...rest, entities: kept, ...(renumbered.length && { relations: renumbered }) };
}

// Rounded down, so that a threshold set to the score that is shown keeps its entity.
export function shownScore(score) {
  if (typeof score !== "number") return "";
  const hundredths = Math.round(100 * score);
  return ((hundredths - (hundredths / 100 > score)) / 100).toFixed(2);
}

// Such as "✗negated(否认)", "time=past(0.98)" and "value=7.8 mmol/L", but not the usual.
export function remarks({ attributes = {}, evidence = {} }) {
  const shown = new Map(Object.entries(attributes).filter(([name, value]) => UNSAID.get(name) !== value));
  if (shown.has("value") && shown.has("unit")) {
    shown.set("value", `${shown.get("value")} ${shown.get("unit")}`).delete("unit");
  }
  return [...shown].map(([name, value]) => {
    const lead = (name === "status" && SIGNS.get(value)) || `${factWord(name)}=`;
    const cue = evidence[name]?.cue ?? evidence[name];
    const reason = (typeof cue === "string" && cue) || shownScore(evidence[name]?.score);
    return lead + (RULED.includes(name) ? factWord(value) : value) + (reason && `(${reason})`);
  });
}

// The entity's codes and their runners-up, each with its name and score where a step gave them.
export function coding({ codes = [], evidence = {} }) {
  const listed = (kind) => [evidence.codes?.[kind]].flat().filter((each) => each?.code);
  const matches = codes.map((code) => listed("matches").find((each) => each.code === code) ?? { code });
  return { matches, runnersUp: listed("runners_up") };
}

export function groups(items, keyOf) {
  const found = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!found.has(key)) found.set(key, []);
    found.get(key).push(item);
  }
  return [...found.values()];
}

// For each entity, the relations that start or end at it.
export function relationsByEntity({ entities, relations = [] }) {
  const found = entities.map(() => []);
  for (const each of relations) for (const end of new Set([each.head, each.tail])) found[end].push(each);
  return found;
}
