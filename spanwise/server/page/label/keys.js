// Which action a key stands for.
import { make } from "../dom.js";
import { words } from "../words.js";
import { show } from "./dialogs.js";

const KEYS = {
  Enter: ["check"], NumpadEnter: ["check"], Space: ["accept"], Escape: ["close"],
  KeyX: ["remove"], Delete: ["remove"], Backspace: ["remove"],
  KeyJ: ["neighbour", 1], KeyK: ["neighbour", -1], KeyT: ["anyType"],
  BracketLeft: ["end", -1], BracketRight: ["end", 1],
  KeyS: ["cycle", "status"], KeyO: ["cycle", "subject"], KeyP: ["cycle", "time"],
  KeyV: ["field", "value"], KeyD: ["field", "date"], KeyC: ["code"],
  KeyL: ["link"], KeyA: ["spread"], KeyM: ["yield", 0], KeyZ: ["undo"],
  KeyN: ["skip"], KeyB: ["back"], KeyH: ["earlier"], KeyR: ["retrain"], Slash: ["help"],
};
const WITH_SHIFT = { BracketLeft: ["start", -1], BracketRight: ["start", 1], KeyZ: ["redo"] };
const CARET = {
  ArrowLeft: [-1, "grapheme"], ArrowRight: [1, "grapheme"], ArrowUp: [-1, "line"], ArrowDown: [1, "line"],
  Home: [-1, "note"], End: [1, "note"],
};
// Any other key that is held down would accept or delete what nobody has read.
const REPEATING = ["caret", "neighbour", "start", "end"];

// An input method hides the key's name, and may make a digit full-width, but leaves its `code`.
export function actionOf({ key, code, shiftKey, ctrlKey, metaKey, altKey }) {
  const name = /^[a-z]$/i.test(key) ? `Key${key.toUpperCase()}` : key in CARET ? key : code;
  if (name in CARET && !metaKey && !(altKey && !shiftKey)) {
    const [by, unit] = CARET[name];
    return ["caret", { by, unit: unit === "grapheme" && (ctrlKey || altKey) ? "word" : unit, extend: shiftKey }];
  }
  if (altKey || ((ctrlKey || metaKey) && name !== "KeyZ")) return undefined;
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(name)?.[1];
  return digit ? ["type", (Number(digit) + 9) % 10] : (shiftKey && WITH_SHIFT[name]) || KEYS[name];
}

export const mayRepeat = (action) => REPEATING.includes(action);

export function showKeys() {
  const row = (line) => {
    const [keys, meaning] = line.split(": ");
    return [make("dt", ...keys.split(" ").map((key) => make("kbd", key))), make("dd", meaning)];
  };
  return show(words("keys"), [make("dl", ...words("keyTable").flatMap(row))]);
}
