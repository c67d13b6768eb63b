// Changes to a note. Each gives a new note, so that undoing is keeping the old one.

export const accepted = ({ suggested, ...rest }) => rest;
export const isSame = (a, b) => a.start === b.start && a.end === b.end && a.type === b.type;
export const overlaps = (a, b) => a.start < b.end && b.start < a.end;

// The entities' numbers, as they are read.
export function inOrder({ entities }) {
  return [...entities.keys()].sort((a, b) => entities[a].start - entities[b].start || entities[b].end - entities[a].end);
}

// The number after the last adds one.
export function withEntity(note, number, entity) {
  return { ...note, entities: Object.assign([...note.entities], { [number]: entity }) };
}

export function without(note, isGone) {
  const entities = note.entities.filter((each) => !isGone(each));
  const moved = (number) => entities.indexOf(note.entities[number]);
  const relations = note.relations.map((each) => ({ ...each, head: moved(each.head), tail: moved(each.tail) }));
  return { ...note, entities, relations: relations.filter(({ head, tail }) => head >= 0 && tail >= 0) };
}

// A person's link vouches for both of its ends.
export function withLink(note, { head, tail, type }) {
  const others = note.relations.filter((each) => each.head !== head || each.tail !== tail || each.type !== type);
  const entities = note.entities.map((each, number) => ([head, tail].includes(number) ? accepted(each) : each));
  return { ...note, entities, relations: [...others, { head, tail, type }] };
}

export function checked(note) {
  return { ...note, status: "checked", entities: note.entities.map(accepted), relations: note.relations.map(accepted) };
}

// With other ends or another type. What steps decided of the old entity no longer holds.
export function reshaped({ suggested, score, evidence, attributes = {}, codes = [], ...entity }, changes) {
  const decided = Object.assign({}, ...Object.values(evidence?.decided ?? {}));
  const own = Object.entries(attributes).filter(([name]) => !(name in decided));
  return { ...entity, ...changes, attributes: Object.fromEntries(own), codes: decided.codes ? [] : codes };
}

// An empty value removes the fact. From here on, all of the entity's facts are the person's.
export function withFact(entity, name, value) {
  const facts = Object.entries({ ...entity.attributes, [name]: value }).filter(([, each]) => each);
  const changed = name === "codes" ? { codes: value } : { attributes: Object.fromEntries(facts) };
  return { ...accepted(entity), ...changed, evidence: { codes: entity.evidence?.codes } };
}

// A line for each entity and relation. `placed` and `worded` are for readers.
export function linesOf({ entities, relations }, placed = ({ start, end }) => [start, end], worded = (word) => word) {
  const named = (entity) => `${placed(entity)} ${entity.type}`;
  const facts = ({ attributes = {}, codes = [] }) =>
    [...Object.entries(attributes).map((pair) => pair.map(worded).join("=")).sort(), ...codes];
  const line = (each, ...parts) => parts.join(" ") + (each.suggested ? " ?" : "");
  return [
    ...entities.map((each) => line(each, named(each), ...facts(each))),
    ...relations.map((each) => line(each, named(entities[each.head]), `→ ${each.type} →`, named(entities[each.tail]))),
  ];
}

// As typed with any input method, such as ２０１９／３／５ or 2019年3月. Null if it is no date.
export function isoDate(typed) {
  const parts = /^(\d{4})(?:\D+(\d\d?)(?:\D+(\d\d?))?)?[年月日号]?$/.exec(typed.normalize("NFKC"));
  const iso = parts?.slice(1).filter(Boolean).map((each) => each.padStart(2, "0")).join("-");
  return iso && new Date(iso).toJSON()?.startsWith(iso) ? iso : null;
}
