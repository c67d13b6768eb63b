"use strict";

const PAGE_SIZE = 100;
const byId = (id) => document.getElementById(id);
const errorsByRun = byId("data") ? JSON.parse(byId("data").textContent) : null;
let matching = [];

// Strings are appended as text nodes, so a note's markup stays text.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function marked(side, { text, label, error, parts }) {
  if (!parts) return text;
  const inside = parts.map((part) => marked(side, part));
  const mark = error ? element("mark", side, ...inside) : element("span", "other", ...inside);
  mark.title = mark.dataset.label = label;
  return mark;
}

function textOf(parts) {
  return parts.map((part) => part.text ?? textOf(part.parts)).join("");
}

function line(side, parts) {
  const text = element("span", "text", ...parts.map((part) => marked(side, part)));
  // Without a language, a browser may draw Chinese characters in their Japanese forms.
  if (/\p{Script=Han}/u.test(text.textContent)) text.lang = "zh";
  return element("div", "line", element("span", "side", side), text);
}

function showFirst(count) {
  const list = byId("errors");
  for (const error of matching.slice(list.children.length, count)) {
    const title = `${error.kinds.join(" · ").replaceAll("_", " ")} · record ${error.record}`;
    const lines = [line("gold", error.gold), line("predicted", error.predicted)];
    list.append(element("li", "", element("div", "hint", title), ...lines));
  }
  byId("more").hidden = list.children.length >= matching.length;
  if (count !== (history.state ?? PAGE_SIZE)) history.replaceState(count, ""); // For Back.
}

const folded = (text) => text.normalize("NFKC").toLowerCase();

function filterErrors(count = PAGE_SIZE) {
  const all = errorsByRun[byId("run").value];
  const [type, kind, search] = ["type", "kind", "search"].map((id) => byId(id).value);
  const wanted = folded(search).split(/\s+/);
  const hasWords = (text) => wanted.every((word) => text.includes(word));
  matching = all.filter(
    (error) =>
      (!type || error.types.includes(type)) &&
      (!kind || error.kinds.includes(kind)) &&
      hasWords(folded(textOf(error.gold))),
  );
  byId("count").textContent = `${matching.length} of ${all.length} errors`;
  byId("errors").replaceChildren();
  showFirst(count);
}

function showRun(count) {
  document.querySelectorAll(".run").forEach((run, index) => {
    run.hidden = index !== Number(byId("run").value);
  });
  if (errorsByRun) filterErrors(count);
}

// Whether the columns fit depends on the models, so no width of screen can decide it.
function fitTables() {
  for (const table of document.querySelectorAll(".summary")) {
    table.classList.remove("stacked");
    table.classList.toggle("stacked", table.offsetWidth > byId("heading").offsetWidth);
  }
}

byId("run").addEventListener("change", () => showRun());
if (errorsByRun) {
  for (const id of ["type", "kind"]) byId(id).addEventListener("change", () => filterErrors());
  byId("search").addEventListener("input", () => filterErrors());
  byId("more").addEventListener("click", () => showFirst(byId("errors").children.length + PAGE_SIZE));
}
// Going back restores the selectors after this script has run, and with no event of their own.
addEventListener("pageshow", () => showRun(history.state ?? PAGE_SIZE));
addEventListener("resize", fitTables);
fitTables();
