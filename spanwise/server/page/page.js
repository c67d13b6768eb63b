// Text enters the page only as text nodes, never as markup. Nothing is stored in the browser.
"use strict";

const HUES = [210, 28, 140, 335, 268, 52, 180, 0, 90, 300];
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

function markedText({ text, entities }) {
  const points = Array.from(text); // Offsets count code points; string indices count UTF-16 units.
  const slice = (start, end) => points.slice(start, end).join("");
  const fragment = document.createDocumentFragment();
  let position = 0;
  for (const { start, end, type, score } of entities) {
    const mark = coloured("mark", type, slice(start, end));
    const isScored = score !== undefined; // A listed term has no score.
    mark.dataset.label = isScored ? `${type} ${score.toFixed(2)}` : type;
    mark.title = `${type}, ${isScored ? `score ${score}, ` : ""}characters ${start} to ${end}`;
    fragment.append(slice(position, start), mark);
    position = end;
  }
  fragment.append(slice(position));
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
