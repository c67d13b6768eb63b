// The counts, the state of retraining, its curve, and the command that trains the final model.
import { shape } from "../arcs.js";
import { byId, fill } from "../dom.js";
import { words, write } from "../words.js";
import { state } from "./api.js";

const PLOT = { left: 30, right: 268, top: 8, bottom: 116 };
const percent = (share) => (100 * share).toFixed(1);

function drawCurve(curve) {
  const most = Math.max(...curve.map(({ notes }) => notes));
  const floor = Math.min(4, Math.floor(5 * Math.min(...curve.map(({ low }) => low)))) / 5;
  const x = (notes) => PLOT.left + ((PLOT.right - PLOT.left) * notes) / most;
  const y = (f1) => PLOT.bottom - ((PLOT.bottom - PLOT.top) * (f1 - floor)) / (1 - floor);
  const line = (points, name) => points.map((each) => `${x(each.notes)},${y(each[name])}`).join(" ");
  const levels = [0, 0.2, 0.4, 0.6, 0.8, 1].filter((level) => level >= floor);
  const counts = [...new Set([0, Math.round(most / 2), most])];
  fill(byId("curve"), [
    ...levels.flatMap((level) => [
      shape("path", { class: "grid", d: `M${PLOT.left} ${y(level)}H${PLOT.right}` }),
      shape("text", { class: "level", x: PLOT.left - 5, y: y(level) + 3 }, Math.round(100 * level)),
    ]),
    ...counts.map((notes) => shape("text", { x: x(notes), y: PLOT.bottom + 14 }, notes)),
    shape("text", { x: x(most / 2), y: PLOT.bottom + 30 }, words("axes")),
    shape("polygon", { points: `${line(curve, "high")} ${line([...curve].reverse(), "low")}` }),
    shape("polyline", { points: line(curve, "f1") }),
    ...curve.flatMap(({ notes, f1, low, high, adopted }) => [
      shape("path", { class: "interval", d: `M${x(notes)} ${y(low)}V${y(high)}` }),
      shape("circle", { class: adopted ? "adopted" : "", cx: x(notes), cy: y(f1), r: 3.5 }),
    ]),
  ]);
}

export function drawTraining() {
  if (!state) return;
  const { counts, training, curve, command } = state;
  const { train, dev } = training.needs;
  const last = curve.at(-1);
  write(byId("counts"), "counts", counts.checked, counts.notes, counts.checked_dev, counts.skipped);
  byId("model").hidden = false;
  byId("retrain").disabled = ["running", "unavailable"].includes(training.state) || train + dev > 0;
  const idle = train + dev > 0 ? ["needs", train, dev] : !last ? ["ready"] : last.adopted ? ["adopted"] : ["worse", percent(last.rival_f1)];
  const busy = { running: ["running", Math.round(training.seconds)], failed: ["trainingFailed"], unavailable: ["install"] };
  write(byId("training"), ...(busy[training.state] ?? idle));
  write(byId("training-error"), training.state === "failed" ? "told" : "", training);
  byId("install").textContent = training.state === "unavailable" ? training.install : "";
  byId("progress").hidden = !last;
  if (last) {
    drawCurve([...curve].sort((a, b) => a.notes - b.notes));
    write(byId("score"), "score", ...[last.f1, last.low, last.high].map(percent), last.dev_notes);
  }
  byId("last").hidden = !command;
  if (byId("command").textContent !== command) byId("command").textContent = command; // It may be selected.
}
