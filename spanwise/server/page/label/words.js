// The labelling page's own words, in English and in Chinese.
import { WORDS, number, some } from "../words.js";

const notes = (count) => some(count, "note");
const clipped = (text) => text.replace(/^(.{16}).+/su, "$1…");

Object.assign(WORDS, {
  counts: [
    (done, all, dev, skipped) => `${number(done)} of ${notes(all)} checked · ${dev} for dev${skipped ? ` · ${skipped} skipped` : ""}`,
    (done, all, dev, skipped) => `已核对 ${number(done)} / ${number(all)} 份 · 验证集 ${dev} 份${skipped ? ` · 跳过 ${skipped} 份` : ""}`,
  ],
  note: [(id) => `Note ${id}`, (id) => `病历 ${id}`],
  new: ["not checked", "未核对"],
  open: ["begun", "核对中"],
  checked: ["checked", "已核对"],
  skipped: ["skipped", "已跳过"],
  whyDev: [
    "This is a dev note, which tests the model. It has no suggestions, so that the score is honest. Label all of it.",
    "这份病历属于验证集，用来考核模型。为使得分真实可信，不提供任何建议，请完整标注。",
  ],
  whyAgain: [
    "A second look: the model doubts some of this note's labels. If they are right, just go on.",
    "请复核：模型对这份病历的部分标注有疑问。如果标注无误，直接继续即可。",
  ],
  doubt: [
    (given, proposed) => `You: ${given || "no entity"} · The model: ${proposed || "no entity"}`,
    (given, proposed) => `您的标注：${given || "非实体"} · 模型认为：${proposed || "非实体"}`,
  ],
  yield: ["Take the model's", "采用模型的"],
  hint: ["Select text to add an entity. Dashed ones are suggestions.", "选中文字即可添加实体。虚线框是尚未确认的建议。"],
  allDone: ["No other note is waiting. Retrain, or train the final model.", "没有待核对的病历了。可以重新训练，或训练最终模型。"],
  check: [
    (count) => (count ? `Accept ${count} and go on` : "Done, go on"),
    (count) => (count ? `接受 ${count} 条建议并继续` : "完成，下一份"),
  ],
  lookAgain: ["Look for more", "再找一份"],
  back: ["Back", "上一份"],
  undo: ["Undo", "撤销"],
  skip: ["Skip", "跳过"],
  earlier: ["Earlier notes", "已标病历"],
  older: ["Older ones…", "更早的…"],
  noneYet: ["No note is labelled yet.", "还没有标注过的病历。"],
  listed: [
    (id, status, isDev, count) => `${id} · ${status}${isDev ? " · dev" : ""} · ${some(count, "entity", "entities")}`,
    (id, status, isDev, count) => `${id} · ${status}${isDev ? " · 验证集" : ""} · ${count} 个实体`,
  ],

  entity: ["The chosen entity", "所选实体"],
  suggestion: [(type, score) => `${type} · suggested ${score}`, (type, score) => `${type} · 建议 ${score}`],
  yours: [(type) => `${type} · yours`, (type) => `${type} · 已确认`],
  accept: ["Accept", "接受"],
  remove: ["Delete", "删除"],
  link: ["Link", "关联"],
  type: ["Type", "实体类型"],
  typeOf: [(mention) => `The type of “${mention}”`, (mention) => `“${mention}”的类型`],
  newType: ["+ Type", "+ 类型"],
  typeHere: ["Search, or write a new one", "搜索，或输入新的"],
  addName: [(name) => `Add “${name}”`, (name) => `新增“${name}”`],
  ends: ["ends", "边界"],
  startEarlier: ["Start earlier", "起点前移"],
  startLater: ["Start later", "起点后移"],
  endEarlier: ["End earlier", "终点前移"],
  endLater: ["End later", "终点后移"],
  value: ["value", "数值"],
  unit: ["unit", "单位"],
  date: ["date", "日期"],
  badDate: ["That is no date. Write 2019, 2019-03 or 2019-03-05.", "日期无效。请写成 2019、2019-03 或 2019-03-05。"],
  search: ["Search…", "查找…"],
  codeOf: [(mention) => `The code of “${mention}”`, (mention) => `“${mention}”的编码`],
  useCode: [(code) => `Use “${code}” as the code`, (code) => `直接以“${code}”为编码`],
  removeCode: ["No code", "不设编码"],
  linkTo: [
    (head) => `Link “${head}” to: click an entity, or press J or K and then Enter.`,
    (head) => `把“${head}”关联到：请点击另一实体，或按 J、K 选择后按 Enter。`,
  ],
  linkOf: [(head, tail) => `The link “${head}” → “${tail}”`, (head, tail) => `“${head}”→“${tail}”的关系`],
  selectFirst: ["Select some text or an entity first.", "请先选中文字或实体。"],
  twin: ["That entity is there already.", "已有相同的实体。"],

  spread: [
    (mention, type) => `${type ? `“${clipped(mention)}” as ${type}` : `Delete “${clipped(mention)}”`} in other notes…`,
    (mention, type) => `在其他病历中${type ? `把“${clipped(mention)}”标为 ${type}` : `删除“${clipped(mention)}”`}…`,
  ],
  lesson: [
    (mention, type) => `“${mention}” is ${type ?? "no entity"}`,
    (mention, type) => `“${mention}”${type ? `是 ${type}` : "不是实体"}`,
  ],
  matches: [
    (shown, all) => (all ? `${shown} of ${some(all, "place")}. Untick any that differ, as Undo does not reach them.` : "No other note needs this."),
    (shown, all) => (all ? `显示 ${shown} 处，共 ${number(all)} 处。请取消勾选不适用的，此操作不能撤销。` : "其他病历中没有需要修改的地方。"),
  ],
  replaces: [(old) => `replaces ${old}`, (old) => `将取代 ${old}`],
  apply: ["Apply to those ticked", "应用到勾选处"],
  applied: [
    (count, left) => `Applied in ${some(count, "place")}.${left ? ` Left alone, as changed meanwhile: ${notes(left)}.` : ""}`,
    (count, left) => `已应用到 ${count} 处。${left ? `另有 ${left} 份病历刚被改动，未作处理。` : ""}`,
  ],

  saved: ["✓ Saved", "✓ 已保存"],
  saving: ["Saving…", "正在保存…"],
  notSaved: ["Not saved", "未保存"],
  kept: [
    (count) => `Changes to ${notes(count)} are not saved yet. This browser keeps them, and keeps trying.`,
    (count) => `${count} 份病历的修改尚未保存。本浏览器已暂存，并会不断重试。`,
  ],
  notKept: [
    (count) => `Changes to ${notes(count)} are only in this tab. Do not close it until they are saved.`,
    (count) => `${count} 份病历的修改只存在于本标签页，保存成功前请勿关闭。`,
  ],
  discard: ["Give up the refused changes", "放弃被拒绝的修改"],
  serverGone: [
    "The server cannot be reached. Run the same spanwise label command again, and open the address that it prints.",
    "无法连接服务器。请重新运行同一条 spanwise label 命令，并打开它给出的地址。",
  ],
  oldAddress: [
    "The server has a new address at each start. Open the one that spanwise label printed, or paste it here.",
    "服务器每次启动都有新的地址。请打开 spanwise label 给出的地址，或把它粘贴到这里。",
  ],
  otherFile: [
    "The server now labels another file. Reload to work on that one, or run the earlier command again.",
    "服务器现在标注的是另一个文件。请刷新以标注该文件，或重新运行原来的命令。",
  ],
  pageFailed: [
    (why) => `This page failed (${why}). Reload it, or use a newer browser.`,
    (why) => `本页出错（${why}）。请刷新，或换用较新的浏览器。`,
  ],
  newAddress: ["The new address", "新的地址"],
  connect: ["Connect", "连接"],
  conflict: [(id) => `Note ${id} was changed elsewhere`, (id) => `病历 ${id} 已在别处被修改`],
  conflictWhy: [
    "Another tab or person saved it meanwhile. Nothing is overwritten until you choose.",
    "另一个标签页或另一位标注者已保存了它。在您选择之前，不会覆盖任何内容。",
  ],
  theirs: ["Only in the saved version", "仅已保存的版本有"],
  mine: ["Only in yours", "仅您的版本有"],
  theirsWins: ["Keep the saved version", "保留已保存的版本"],
  mineWins: ["Replace it with mine", "用我的版本覆盖"],
  nothingMore: ["nothing", "无"],

  model: ["Model", "模型"],
  retrain: ["Retrain", "重新训练"],
  needs: [
    (train, dev) => `Check ${some(train + dev, "more note")} before training${dev ? `, ${dev} of them for dev` : ""}.`,
    (train, dev) => `再核对 ${train + dev} 份病历即可训练${dev ? `，其中验证集 ${dev} 份` : ""}。`,
  ],
  ready: ["Enough notes are checked to train a quick model.", "已核对的病历足以训练一个快速模型。"],
  running: [(seconds) => `Training for ${seconds} s. You can go on labelling.`, (seconds) => `已训练 ${seconds} 秒，您可以继续标注。`],
  adopted: ["The new model makes the suggestions from the next note on.", "从下一份病历起，建议由新模型给出。"],
  worse: [
    (f1) => `The new model is worse on dev than what suggests now (F1 ${f1}), so it is not used.`,
    (f1) => `新模型在验证集上不如现有的建议（F1 ${f1}），因此没有采用。`,
  ],
  trainingFailed: ["Training failed. Your labels are safe.", "训练失败。您的标注不受影响。"],
  install: [
    "Retraining needs TensorFlow. Install it with this command, and start spanwise label again:",
    "重新训练需要 TensorFlow。请用下面的命令安装，再重新启动 spanwise label：",
  ],
  axes: ["Dev F1, by the notes trained on", "验证集 F1 随训练病历数的变化"],
  score: [
    (f1, low, high, dev) => `F1 ${f1} (95% interval ${low} to ${high}) on ${some(dev, "dev note")}. Stop when the curve is flat.`,
    (f1, low, high, dev) => `F1 ${f1}（95% 区间 ${low} 至 ${high}），基于 ${dev} 份验证病历。曲线变平后即可停止。`,
  ],
  lastStep: ["When you stop, this trains the final model:", "标注结束后，用这条命令训练最终模型："],

  keys: ["Keys", "快捷键"],
  keyTable: [
    () => [
      "Enter: Accept the whole note, and go on", "Space: Accept the suggestion", "X Delete: Delete the entity",
      "J K: The next and the previous entity", "← → ↑ ↓ Home End: Move the caret. Shift selects, and Ctrl moves by words.",
      "1…9 0: Give the text or the entity a type. Text replaces the suggestions under it.", "T: Any type, or a new one",
      "[ ]: Move the entity's end, or with Shift its start", "S O P: Change the status, subject or time", "V D C: Value, date and code",
      "L: Link to another entity", "A: Apply the correction to other notes", "M: Take the model's side in a second look",
      "Z: Undo, or with Shift redo", "N B H: Skip, go back, and list earlier notes", "R: Retrain", "Esc: Select nothing",
    ],
    () => [
      "Enter: 接受整份病历并继续", "Space: 接受当前建议", "X Delete: 删除实体",
      "J K: 下一个、上一个实体", "← → ↑ ↓ Home End: 移动光标。按住 Shift 选择文字，按住 Ctrl 按词移动。",
      "1…9 0: 为所选文字或实体指定类型。所选文字会取代与它重叠的建议。", "T: 选择或新增类型",
      "[ ]: 移动实体的终点，按住 Shift 移动起点", "S O P: 切换状态、主体、时间", "V D C: 数值、日期、编码",
      "L: 关联到另一实体", "A: 把修改应用到其他病历", "M: 复核时采用模型的意见",
      "Z: 撤销，按住 Shift 重做", "N B H: 跳过、上一份、已标病历列表", "R: 重新训练", "Esc: 取消选择",
    ],
  ],
});
