// All that is known of one entity, as text. It says what the arcs do, to any reader.
import { make } from "./dom.js";
import { coloured } from "./marks.js";
import { coding, groups, remarks, shownScore } from "./record.js";
import { words } from "./words.js";

const scored = (score) => make("span.score", shownScore(score) && ` ${shownScore(score)}`);

function candidate({ code, name, preferred, score }) {
  return make("li", make("b", code), name && ` ${name}`, preferred && ` (${preferred})`, scored(score));
}

// Pressing it selects the entity in the note.
function chip({ entities }, number, types) {
  const { text, type } = entities[number];
  const button = make("button.chip", text, " ", make("small", `${type} #${number}`));
  button.dataset.number = number;
  return coloured(button, type, types);
}

export function card(record, number, types, links) {
  const entity = record.entities[number];
  const { matches, runnersUp } = coding(entity);
  if (runnersUp.length && !matches.length) matches.push({ name: words("noCode") });
  const linked = (own, other, arrow) =>
    groups(links.filter((each) => each[own] === number), ({ type }) => type).map((fan) => {
      const ends = fan.map((each) => make("span", chip(record, each[other], types), scored(each.score)));
      return make("li", `${fan[0].type} ${arrow} `, ...ends);
    });
  const rows = Object.entries({
    attributes: remarks(entity).map((each) => make("li", each)),
    codes: matches.map(candidate),
    runnersUp: runnersUp.map(candidate),
    relationsOut: linked("head", "tail", "→"),
    relationsIn: linked("tail", "head", "←"),
  }).filter(([, items]) => items.length);
  const place = [entity.score, words("characters", entity.start, entity.end)];
  return make(
    "article",
    make("div", chip(record, number, types), make("p.hint", place.filter(Boolean).join(" · "))),
    make("dl", ...rows.flatMap(([key, items]) => [make("dt", words(key)), make("dd", make(`ul.${key}`, ...items))])),
  );
}
