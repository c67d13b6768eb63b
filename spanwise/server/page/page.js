// Text enters the page only as text nodes, never as markup. Nothing is stored in the browser.
"use strict";

const HUES = [210, 28, 140, 335, 268, 52, 180, 0, 90, 300];
const SIGNS = new Map([["affirmed", "✓"], ["negated", "✗"], ["uncertain", "?"]]);
const UNSAID = new Map([["subject", "patient"], ["time", "current"]]);
const byId = (id) => document.getElementById(id);

let token = "";
let types = [];
let tagged = null; // The last answer's record, with every entity whatever its score.
let pending = null; // Aborts the request in progress.

async function call(route, options = {}) {
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${encodeHeader(token)}`;
  const response = await fetch(route, { ...options, headers }).catch(() => {
    throw new Error("The server cannot be reached. Is it still running?");
  });
  if (response.status === 401) {
    byId("login").hidden = false;
    byId("token").focus();
    throw new Error(token ? "That token is wrong." : "This server needs a token. Enter it above.");
  }
  // A proxy's errors are not JSON.
  const body = await response.json().catch(() => ({ error: `status ${response.status}` }));
  if (body.error) throw new Error(`The server could not answer: ${body.error}`);
  return body;
}

// No real token has characters outside ASCII, and fetch would throw on them.
function encodeHeader(value) {
  return value.replace(/[^!-~]/g, "?");
}

function report(status, error = "") {
  byId("status").textContent = status;
  byId("error").textContent = error;
}

async function loadFacts() {
  const model = await call("model");
  types = [...model.types].sort();
  const layers = model.layers === 1 ? "1 layer" : `${model.layers} layers`;
  const facts = [model.backbone, model.layers && layers, model.head && `${model.head} head`];
  facts.push(model.backend, ...model.steps.map(({ terms }) => terms && `${terms} terms`));
  if (model.dev_scores?.f1 !== undefined) facts.push(`dev F1 ${(100 * model.dev_scores.f1).toFixed(1)}`);
  byId("facts").textContent = facts.filter(Boolean).join(" · ");
}

async function findEntities() {
  pending?.abort();
  const { signal } = (pending = new AbortController());
  report("Working…");
  try {
    if (!types.length) await loadFacts();
    const body = JSON.stringify({ texts: [byId("note").value] });
    [tagged] = (await call("tag", { method: "POST", body, signal })).documents;
    render();
  } catch (error) {
    if (signal.aborted) return; // A newer request has taken over.
    byId("result").hidden = true; // It belongs to another note.
    report("", error.message);
  }
}

function coloured(tagName, type, text) {
  const element = document.createElement(tagName);
  const index = types.indexOf(type);
  element.textContent = text;
  element.style.setProperty("--hue", HUES[index] ?? (index * 137.5) % 360);
  return element;
}

// Such as "✗negated(否认)" and "subject=other(母亲)". Evidence may be any JSON.
function remarks({ attributes = {}, evidence = {} }) {
  const said = Object.entries(attributes).filter(([name, value]) => UNSAID.get(name) !== value);
  return said.map(([name, value]) => {
    const lead = (name === "status" && SIGNS.get(value)) || `${name}=`;
    const cue = evidence[name]?.cue ?? evidence[name];
    return lead + value + (cue && typeof cue === "string" ? `(${cue})` : "");
  });
}

function markOf(entity) {
  const { start, end, type, score, attributes } = entity;
  const mark = coloured("mark", type, "");
  const isScored = score !== undefined; // A listed term has no score.
  const facts = remarks(entity);
  mark.dataset.label = [isScored ? `${type} ${score.toFixed(2)}` : type, ...facts].join(" ");
  if (isScored) facts.unshift(`score ${score}`);
  mark.title = [type, ...facts, `characters ${start} to ${end}`].join(", ");
  if (attributes) mark.dataset.status = attributes.status ?? "";
  return mark;
}

// Marks nest as entities do. One that runs on past the end of another is drawn in two parts.
function markedText({ text, entities }) {
  const points = Array.from(text); // Offsets count code points; string indices count UTF-16 units.
  const waiting = [...entities].sort((a, b) => a.start - b.start || b.end - a.end).reverse();
  const fragment = document.createDocumentFragment();
  const open = [{ entity: { end: Infinity }, mark: fragment }];
  const edges = new Set([...entities.flatMap(({ start, end }) => [start, end]), points.length]);
  let position = 0;
  for (const edge of [...edges].sort((a, b) => a - b)) {
    const { mark: innermost } = open.at(-1);
    // A line through the mark itself would run through its label too.
    const holder = innermost.dataset?.status && innermost.appendChild(document.createElement("span"));
    (holder || innermost).append(points.slice(position, edge).join(""));
    position = edge;
    const starting = [];
    while (open.some(({ entity }) => entity.end === edge)) {
      const { entity, mark } = open.pop();
      if (entity.end === edge) continue;
      mark.dataset.label = `${entity.type}…`;
      mark.classList.add("goes-on");
      starting.unshift(entity);
    }
    while (waiting.at(-1)?.start === edge) starting.push(waiting.pop());
    for (const entity of starting.sort((a, b) => b.end - a.end)) {
      const mark = markOf(entity);
      if (entity.start < edge) mark.classList.add("went-on");
      if (open.length > 1) open.at(-1).mark.classList.add("outer");
      open.at(-1).mark.append(mark);
      open.push({ entity, mark });
    }
  }
  return fragment;
}

function render() {
  const threshold = byId("threshold").valueAsNumber;
  const entities = tagged.entities.filter(({ score = 1 }) => score >= threshold);
  const record = { ...tagged, entities };
  const count = (type) => entities.filter((entity) => entity.type === type).length;
  byId("threshold-value").textContent = threshold.toFixed(2);
  byId("legend").replaceChildren(...types.map((t) => coloured("li", t, `${t} ${count(t)}`)));
  byId("tagged").replaceChildren(markedText(record));
  byId("json").textContent = JSON.stringify(record, null, 2);
  byId("result").hidden = false;
  const total = tagged.entities.length;
  const found = `${total} ${total === 1 ? "entity" : "entities"}`;
  report(entities.length === total ? found : `${entities.length} of ${found}`);
}

async function copyJson() {
  try {
    await navigator.clipboard.writeText(byId("json").textContent);
    report("Copied the JSON");
  } catch {
    // Browsers offer no clipboard to plain HTTP beyond this machine.
    byId("details").open = true;
    getSelection().selectAllChildren(byId("json"));
    report(document.execCommand("copy") ? "Copied the JSON" : "Press Ctrl + C to copy the JSON");
  }
}

async function useToken() {
  token = byId("token").value.trim();
  try {
    await loadFacts();
    byId("login").hidden = true;
    byId("note").focus();
    report("");
  } catch (error) {
    report("", error.message);
  }
}

for (const [id, action] of [["form", findEntities], ["login", useToken]]) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}
byId("note").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) findEntities();
});
byId("threshold").addEventListener("input", render);
byId("copy").addEventListener("click", copyJson);
loadFacts().catch((error) => report("", error.message));
