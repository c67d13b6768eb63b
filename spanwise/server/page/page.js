// Starts the page, and keeps what surrounds its two forms: the header, the token and the tabs.
import { byId, fill, make, onSubmit } from "./dom.js";
import { fileJobs, readIfUnread, takeNote } from "./file.js";
import { noteJobs } from "./note.js";
import { loadModel, model } from "./server.js";
import { isChinese, speak, words, write } from "./words.js";

function showModel() {
  if (!model) return;
  const { backbone, layers, head, backend, steps, dev_scores: dev } = model;
  const facts = [
    backbone,
    layers && words("layers", layers),
    head && words("head", head),
    backend,
    ...steps.map(({ terms }) => terms && words("terms", terms)),
    dev?.f1 !== undefined && words(dev.agreement_with_teacher ? "agreement" : "devF1", (100 * dev.f1).toFixed(1)),
  ];
  byId("facts").textContent = facts.filter(Boolean).join(" · ");
  write(byId("version"), "version", model.spanwise);
  fill(byId("steps"), steps.map(({ kind, task, digest }) => make("li", task ?? kind, " ", make("code", digest))));
  byId("about").hidden = false;
  byId("adds-only").hidden = steps[0].types.length > 0;
  byId("file-tab").hidden = !model.limits.max_files;
  if (!model.limits.max_files) showTab(false);
}

function showTab(isFile) {
  byId("form").hidden = byId("note-results").hidden = isFile;
  byId("file-form").hidden = !isFile;
  byId("note-tab").setAttribute("aria-pressed", !isFile);
  byId("file-tab").setAttribute("aria-pressed", isFile);
}

// The button names the other language, in that language.
function showLanguage() {
  const [lang, textContent] = isChinese() ? ["en", "English"] : ["zh-CN", "中文"];
  Object.assign(byId("language"), { lang, textContent });
}

async function connect() {
  const [jobs, field] = byId("form").hidden ? [fileJobs, "file"] : [noteJobs, "note"];
  try {
    await loadModel();
  } catch (error) {
    return jobs.fail(error);
  }
  write(jobs.error);
  readIfUnread();
  if ([byId("token"), document.body].includes(document.activeElement)) byId(field).focus();
}

addEventListener("model", showModel);
addEventListener("language", showModel);
addEventListener("language", showLanguage);
// Whoever restarts the server comes back from another window. A failure can wait for the next job.
addEventListener("focus", () => model && loadModel().catch(() => {}));
onSubmit("login", connect);
byId("note-tab").addEventListener("click", () => showTab(false));
byId("file-tab").addEventListener("click", () => showTab(true));
byId("as-file").addEventListener("click", () => {
  showTab(true);
  takeNote(byId("note").value);
  fileJobs.submit.focus();
});
byId("language").addEventListener("click", ({ target: { lang } }) => {
  history.replaceState(null, "", `?lang=${lang}`); // So a bookmark keeps it.
  speak(lang);
});
speak(new URLSearchParams(location.search).get("lang") ?? navigator.language);
connect();
