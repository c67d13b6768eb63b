// The form for a file of notes: shows how it is read, has it tagged, and offers the result.
import { worded } from "./diagnostics.js";
import { byId, fill, make, onSubmit } from "./dom.js";
import { Jobs, Trouble, call, hasChangedSince, model } from "./server.js";
import { groups } from "./record.js";
import { drawTimeline } from "./timeline.js";
import { isChinese, write } from "./words.js";

const POLL_MILLISECONDS = 1000;
const ONE_NOTE = { format: "text_files" };

export const fileJobs = new Jobs("file-");

let file = null;
let said = [];
let notes = null; // How many it has, once it has been read.
let taggedBy = null; // The model that gave the result on offer.
let patients = []; // The rows of each one's events.

const megabytes = () => model.limits.max_file_bytes / 1e6;
const form = () => byId("output").value.split(".")[0];
const takesStudy = () => ["table", "events"].includes(form());
const isTable = () => takesStudy() || form() === "study";

async function send(route, query, signal, study = new Blob()) {
  if (!file) throw new Trouble("noFile");
  if (file.size > model.limits.max_file_bytes) throw new Trouble("fileTooLarge", megabytes());
  const content = await new Blob([study, file]).arrayBuffer().catch(() => {
    throw new Trouble("fileChanged");
  });
  // Only the suffix: a file may be named after its patient, and a proxy logs the address.
  const suffix = file.name.match(/\.\w+$/)?.[0] ?? "";
  const reading = Object.fromEntries(new FormData(byId("file-form")));
  return call(`${route}?${new URLSearchParams({ suffix, ...reading, ...query })}`, signal, content);
}

function showWarnings(diagnostics = []) {
  said = diagnostics;
  fill(byId("warnings"), said.map((each) => make("li", worded(each))));
}

function withdrawResult() {
  URL.revokeObjectURL(byId("save").href);
  byId("save").hidden = true;
  taggedBy = null;
  markIfOld();
  showWarnings();
  showPatients([]);
}

// An old result can still be saved, as it may have taken long.
function markIfOld() {
  const isOld = taggedBy !== null && hasChangedSince(taggedBy);
  write(byId("file-old"), isOld ? "oldFile" : "");
  byId("save").classList.toggle("primary", !isOld);
  fileJobs.submit.classList.toggle("primary", isOld || !taggedBy);
}

function showPatients(events) {
  patients = groups(events, ([key]) => key);
  fill(byId("patient"), patients.map(([[key]]) => new Option(key)));
  byId("patients").hidden = !events.some(([, , date]) => date);
  showTimeline();
}

function showTimeline() {
  const events = (patients[byId("patient").selectedIndex] ?? []).map(
    ([, finding, date, , , value, unit, text]) => ({ date, type: finding.split(":")[0], text, value, unit }),
  );
  drawTimeline(byId("patient-timeline"), events, model?.types ?? []);
}

async function look(signal) {
  const found = await send("file/read", {}, signal).catch((error) => {
    byId("preview").hidden = true;
    if (error.message === "unreadable") byId("reading").open = true;
    throw error;
  });
  const keys = [...new Set([...found.keys, "id"])];
  const choices = [byId("by").value, found.by];
  fill(byId("by"), keys.map((key) => new Option(key, key)));
  byId("by").value = choices.find((key) => keys.includes(key));
  byId("first").textContent = found.first;
  byId("preview").hidden = false;
  byId("by-line").hidden = found.format !== "text" || found.notes === 1;
  showWarnings(found.diagnostics);
  return (notes = found.notes);
}

async function readFile() {
  notes = null;
  withdrawResult();
  if (file && (await fileJobs.run(look, true))) fileJobs.report("notes", notes);
}

export function readIfUnread() {
  if (notes === null && !fileJobs.isBusy) readFile();
}

// How to read one file says nothing of the next. One that was only corrected keeps it, in view.
function take(chosen, reading = {}) {
  const controls = [...byId("reading").querySelectorAll("[name]")];
  if (file && chosen?.name !== file.name) for (const control of controls) control.value = "";
  for (const control of controls) control.value = reading[control.name] ?? control.value;
  byId("reading").open ||= controls.some(({ value }) => value);
  file = chosen;
  byId("preview").hidden = true;
  byId("by").replaceChildren();
  byId("file-name").textContent = file?.name ?? "";
  readFile();
}

export const takeNote = (text) => take(new File([text], "note.txt"), ONE_NOTE);

async function tagWithProgress(to, signal) {
  if (notes === null) await look(signal);
  const job = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const show = ({ done }) => {
    if (signal.aborted || done < byId("progress").value) return; // It is 0 once the job has ended.
    Object.assign(byId("progress"), { max: notes, value: done, hidden: false });
    fileJobs.report("progress", done, notes);
  };
  byId("progress").value = 0;
  show({ done: 0 });
  const poll = () => call(`file/progress?job=${job}`, signal).then(show, () => {});
  const timer = setInterval(poll, POLL_MILLISECONDS);
  try {
    const [study] = takesStudy() ? byId("study").files : [];
    const table = { by: isTable() ? byId("by").value : "", form: form(), study_bytes: study?.size ?? 0 };
    return await send("file/tag", { to, job, language: byId("cells").value, ...table }, signal, study);
  } finally {
    clearInterval(timer);
    byId("progress").hidden = true;
  }
}

async function tagFile() {
  withdrawResult();
  const ending = byId("output").value;
  const answer = await fileJobs.run((signal) => tagWithProgress(ending.split(".")[1], signal));
  if (!answer) return;
  const binary = atob(answer.content);
  const bytes = new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
  const download = `${file.name.replace(/\.\w+$/, "")}.${ending}`;
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  Object.assign(byId("save"), { href, download, hidden: false });
  write(byId("save"), "save", download);
  taggedBy = model;
  markIfOld();
  byId("save").focus();
  fileJobs.report("finished", answer.notes, answer.entities);
  showWarnings(answer.diagnostics);
  showPatients(answer.events);
}

byId("file").addEventListener("change", ({ target }) => {
  take(target.files[0]);
  target.value = ""; // So the same file can be chosen again, once it is corrected.
});
byId("one-note").addEventListener("click", () => take(file, ONE_NOTE));
byId("reading").addEventListener("change", readFile);
for (const id of ["output", "by", "cells", "study"]) {
  byId(id).addEventListener("change", () => {
    byId("by-field").hidden = byId("cells-field").hidden = !isTable();
    byId("study-field").hidden = !takesStudy();
    if (fileJobs.submit.disabled) fileJobs.cancel(); // It would give what is no longer wanted.
    if (notes === null) return readIfUnread();
    withdrawResult();
    fileJobs.report("notes", notes);
  });
}
byId("patient").addEventListener("change", showTimeline);
onSubmit("file-form", tagFile);
addEventListener("language", () => {
  showTimeline();
  showWarnings(said);
  if (!taggedBy && !fileJobs.isBusy) byId("cells").value = isChinese() ? "zh" : "en";
});
addEventListener("model", markIfOld);
addEventListener("model", () => {
  const { max_file_texts: texts, max_file_characters: characters } = model.limits;
  write(byId("file-limits"), "fileLimits", megabytes(), texts, characters);
});
