// Has the server word its errors and diagnostics in each language, and by this page's own controls.
import { words } from "./words.js";

// The label of each flag's control. Advice about a flag that has none on the page is left out.
const LABELS = {
  text_column: "textColumn", id_column: "idColumn", sheet: "sheet", encoding: "encoding",
  from: "format", by: "rowForEach", date: "dateColumn", date_order: "dateOrder",
  "from=notes": "noteEachRow", "from=text": "noteEachLine", "from=text_files": "oneNote",
};
const controls = Object.entries(LABELS).filter(([, label]) => document.querySelector(`[data-words=${label}]`));

export const HEADERS = { "Spanwise-Controls": JSON.stringify(Object.fromEntries(controls)) };
export const worded = (message) => words("told", message);
