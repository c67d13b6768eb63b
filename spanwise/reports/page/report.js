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

function marked(side, { text, type, error, score }) {
  if (type === undefined) return text;
  const mark = error ? element("mark", side, text) : element("span", "other", text);
  mark.title = type;
  mark.dataset.label = score == null ? type : `${type} ${score.toFixed(2)}`;
  return mark;
}

function line(side, parts) {
  const text = element("span", "text", ...parts.map((part) => marked(side, part)));
  // Without a language, a browser may draw Chinese characters in their Japanese forms.
  if (/\p{Script=Han}/u.test(text.textContent)) text.lang = "zh";
  return element("div", "line", element("span", "side", side), text);
}

function showMore() {
  const list = byId("errors");
  const shown = list.children.length;
  for (const error of matching.slice(shown, shown + PAGE_SIZE)) {
    const title = `${error.kind.replaceAll("_", " ")} · record ${error.record}`;
    const lines = [line("gold", error.gold), line("predicted", error.predicted)];
    list.append(element("li", "", element("div", "hint", title), ...lines));
  }
  byId("more").hidden = list.children.length >= matching.length;
}

function filterErrors() {
  const all = errorsByRun[byId("run").value];
  const [type, kind, search] = ["type", "kind", "search"].map((id) => byId(id).value);
  const textOf = (parts) => parts.map((part) => part.text).join("").toLowerCase();
  const hasType = (part) => part.error && part.type === type;
  matching = all.filter(
    (error) =>
      (!type || error.gold.some(hasType) || error.predicted.some(hasType)) &&
      (!kind || error.kind === kind) &&
      textOf(error.gold).includes(search.toLowerCase()),
  );
  byId("count").textContent = `${matching.length} of ${all.length} errors`;
  byId("errors").replaceChildren();
  showMore();
}

function showRun() {
  document.querySelectorAll(".run").forEach((run, index) => {
    run.hidden = index !== Number(byId("run").value);
  });
  if (errorsByRun) filterErrors();
}

byId("run").addEventListener("change", showRun);
if (errorsByRun) {
  for (const id of ["type", "kind"]) byId(id).addEventListener("change", filterErrors);
  byId("search").addEventListener("input", filterErrors);
  byId("more").addEventListener("click", showMore);
}
showRun();
