// The form for one note: sends it, filters its result, and never lets an old result pass for new.
import { byId, onSubmit } from "./dom.js";
import { above } from "./record.js";
import { showRecord } from "./result.js";
import { Jobs, Trouble, call, hasChangedSince, model } from "./server.js";
import { write } from "./words.js";

export const noteJobs = new Jobs("");

let last = null; // The record with every entity whatever its score, and the model that gave it.
let shown = null; // The record above the threshold.

async function findEntities() {
  const text = byId("note").value;
  last = null;
  byId("result").hidden = byId("as-file").hidden = true;
  const answer = await noteJobs.run(async (signal) => {
    const { limits: { max_characters: most, max_files: takesFiles } } = model;
    if (Array.from(text).length > most) {
      byId("as-file").hidden = !takesFiles;
      throw new Trouble("noteTooLong", most);
    }
    const { documents } = await call("tag", signal, JSON.stringify({ texts: [text] }));
    return { record: documents[0], model };
  });
  if (!answer) return;
  last = answer;
  render();
}

function render() {
  if (!last) return;
  const threshold = byId("threshold").valueAsNumber;
  shown = above(last.record, threshold);
  byId("threshold-value").textContent = threshold.toFixed(2);
  byId("result").hidden = false;
  showRecord(shown, last.model.types);
  markIfOld();
}

function markIfOld() {
  if (!last) return;
  const cause = byId("note").value !== last.record.text ? "oldNote" : hasChangedSince(last.model) ? "oldModel" : "";
  if (byId("old").dataset.words !== cause) write(byId("old"), cause);
  byId("current").inert = byId("copy").disabled = Boolean(cause);
  const counts = [shown.entities.length, last.record.entities.length, shown.relations?.length];
  write(noteJobs.status, cause ? "" : "found", ...counts);
}

async function copyJson() {
  try {
    await navigator.clipboard.writeText(byId("json").textContent);
    noteJobs.report("copied");
  } catch {
    // Browsers offer no clipboard to plain HTTP beyond this machine.
    byId("details").open = true;
    getSelection().selectAllChildren(byId("json"));
    noteJobs.report(document.execCommand("copy") ? "copied" : "copyByHand");
  }
}

onSubmit("form", findEntities);
byId("note").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) noteJobs.submit.click();
});
byId("note").addEventListener("input", markIfOld);
byId("threshold").addEventListener("input", render);
byId("copy").addEventListener("click", copyJson);
addEventListener("model", markIfOld);
addEventListener("language", render);
