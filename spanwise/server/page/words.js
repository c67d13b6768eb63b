// Every word of the page, in English and in Chinese.

export const number = (count) => count.toLocaleString("en");
export const some = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
const entities = (count) => some(count, "entity", "entities");

export const WORDS = {
  token: ["Token", "访问令牌"],
  useToken: ["Use token", "使用令牌"],
  noteTab: ["One note", "单份病历"],
  fileTab: ["A file of notes", "病历文件"],
  addsOnly: [
    "This server starts by adding facts to given entities. Upload a file that has entities.",
    "本服务的第一步只为已有实体补充信息。请上传带实体标注的文件。",
  ],
  layers: [(count) => some(count, "layer"), (count) => `${count} 层`],
  head: [(name) => `${name} head`, (name) => `${name} 输出层`],
  terms: [(count) => some(count, "term"), (count) => `${number(count)} 个词条`],
  devF1: [(f1) => `dev F1 ${f1}`, (f1) => `验证集 F1 ${f1}`],
  agreement: [(f1) => `agreement with its teacher ${f1}, not accuracy`, (f1) => `与教师的一致度 ${f1}（并非准确率）`],
  version: [(name) => `Spanwise ${name}, and its steps`, (name) => `Spanwise ${name} 及各处理步骤`],

  paste: ["Paste a note", "粘贴一份病历"],
  find: ["Find entities", "识别实体"],
  cancel: ["Cancel", "取消"],
  working: ["Working…", "正在处理…"],
  cancelled: ["Cancelled", "已取消"],
  found: [
    (shown, all, relations) =>
      (shown < all ? `${number(shown)} of ` : "") + entities(all) +
      (relations ? `, ${some(relations, "relation")}` : ""),
    (shown, all, relations) =>
      (shown < all ? `显示 ${number(shown)} 个，共 ` : "") + `${number(all)} 个实体` +
      (relations ? `，${number(relations)} 条关系` : ""),
  ],
  oldNote: [
    "This result is of an earlier note. Press Find entities to tag the one above.",
    "这是上一份病历的结果。请点击“识别实体”处理上方的病历。",
  ],
  oldModel: [
    "This result is from an earlier model. Press Find entities to use the server's new one.",
    "这是旧模型的结果。请点击“识别实体”使用服务器上的新模型。",
  ],

  entities: ["Entities", "实体"],
  lowestScore: ["Lowest score", "最低得分"],
  copy: ["Copy JSON", "复制 JSON"],
  copied: ["Copied the JSON", "已复制 JSON"],
  copyByHand: ["Press Ctrl + C to copy the JSON", "请按 Ctrl + C 复制 JSON"],
  legend: ["Entities of each type", "各类实体的数量"],
  draw: ["Draw relations", "绘制关系"],
  taggedNote: ["The tagged note", "标注后的病历"],
  how: [
    "Select an entity to see all about it. ← and → move between entities, and Esc closes.",
    "点选实体可查看详情。按 ← 和 → 切换实体，按 Esc 关闭。",
  ],
  close: ["Close", "关闭"],
  listing: ["Values, codes and relations", "数值、编码与关系"],
  timeline: ["Timeline", "时间线"],
  timelineOf: ["The timeline of", "查看时间线"],
  noDate: ["No date", "日期不详"],
  daysLater: [(days) => `+${some(days, "day")}`, (days) => `+${number(days)} 天`],
  characters: [(start, end) => `characters ${start} to ${end}`, (start, end) => `字符 ${start} 至 ${end}`],
  attributes: ["Attributes", "属性"],
  codes: ["Code", "编码"],
  noCode: ["none is sure enough", "没有足够可靠的编码"],
  runnersUp: ["Runners-up", "备选编码"],
  relationsOut: ["Points to", "指向"],
  relationsIn: ["Pointed to by", "来自"],

  fileLimits: [
    (megabytes, notes, characters) =>
      `CSV, Excel, Word, text or JSON Lines, up to ${megabytes} MB, ${some(notes, "note")} and ` +
      `${number(characters)} characters. The server keeps no copy.`,
    (megabytes, notes, characters) =>
      `支持 CSV、Excel、Word、文本和 JSON Lines，最多 ${megabytes} MB、${number(notes)} 份病历、` +
      `${number(characters)} 个字符。服务器不保留副本。`,
  ],
  choose: ["Choose a file", "选择文件"],
  firstNote: ["The first note starts:", "第一份病历的开头："],
  byLine: ["Each line was read as a note of its own.", "每一行被当作一份单独的病历。"],
  readAsOne: ["Read it all as one note", "整个文件按一份病历读取"],
  reading: ["How to read it", "读取方式"],
  textColumn: ["The notes' column", "病历正文所在列"],
  idColumn: ["The ids' column", "编号所在列"],
  sheet: ["Sheet", "工作表"],
  encoding: ["Encoding", "字符编码"],
  dateColumn: ["The dates' column", "记录日期所在列"],
  dateOrder: ["03/04/2019 is", "03/04/2019 表示"],
  dayFirst: ["3 April", "4 月 3 日"],
  monthFirst: ["March 4", "3 月 4 日"],
  format: ["Layout", "文件格式"],
  detected: ["Detect it", "自动识别"],
  noteEachRow: ["A table of notes", "表格，每行一份病历"],
  noteEachLine: ["A note on each line", "文本，每行一份病历"],
  oneNote: ["All of it is one note", "整个文件是一份病历"],
  giveBack: ["Give back", "输出"],
  taggedFile: ["The tagged notes (JSON Lines)", "标注结果（JSON Lines）"],
  entityRows: ["A row for each entity (CSV)", "实体清单（CSV）"],
  tableExcel: ["The table of patients (Excel)", "患者汇总表（Excel）"],
  tableCsv: ["The table of patients (CSV)", "患者汇总表（CSV）"],
  eventRows: ["A row for each patient, finding and date (CSV)", "事件表，每个患者、发现和日期一行（CSV）"],
  draftStudy: ["A draft of a study file (Excel)", "研究变量表草稿（Excel）"],
  study: ["A study file, if you have one", "研究变量表（可选）"],
  rowForEach: ["A row for each", "按此列汇总"],
  cellsIn: ["Headers and cells in", "表头和单元格的语言"],
  tagFile: ["Tag the file", "开始处理"],
  notes: [(count) => some(count, "note"), (count) => `${number(count)} 份病历`],
  progress: [
    (done, all) => `${number(done)} of ${some(all, "note")}…`,
    (done, all) => `已处理 ${number(done)} 份，共 ${number(all)} 份…`,
  ],
  finished: [
    (notes, count) => `${entities(count)} in ${some(notes, "note")}`,
    (notes, count) => `${number(notes)} 份病历，${number(count)} 个实体`,
  ],
  oldFile: [
    "This result is from an earlier model. Press Tag the file to use the server's new one.",
    "这是旧模型的结果。请点击“开始处理”使用服务器上的新模型。",
  ],
  save: [(name) => `Save ${name}`, (name) => `保存 ${name}`],

  noFile: ["Choose a file first.", "请先选择文件。"],
  fileChanged: [
    "The file has changed or moved since it was chosen. Choose it again.",
    "文件在选择之后已被修改或移动，请重新选择。",
  ],
  fileTooLarge: [
    (most) => `The file is over the limit of ${most} MB. Cut it into smaller files, or use spanwise tag.`,
    (most) => `文件超过 ${most} MB 的上限。请拆分文件，或改用 spanwise tag 命令。`,
  ],
  noteTooLong: [
    (most) => `The note is over the limit of ${number(most)} characters. Shorten it.`,
    (most) => `病历超过 ${number(most)} 个字符的上限，请缩短病历。`,
  ],
  asFile: ["Or upload it whole, as a file of one note", "或把整份病历作为文件上传"],
  needsToken: ["This server needs a token. Enter it above.", "本服务需要访问令牌，请在上方输入。"],
  wrongToken: [
    "That token is wrong. Ask whoever runs the server for it.",
    "令牌不正确，请向服务管理员索取。",
  ],
  unreachable: [
    "The server cannot be reached. Check the network, or start spanwise serve again, then try again. " +
      "Do not reload: what you entered is only in this page.",
    "无法连接服务器。请检查网络，或重新启动 spanwise serve，然后重试。请勿刷新：已输入的内容只保存在本页中。",
  ],
  timedOut: [
    "The proxy stopped waiting for the server. Send less at once, or have its timeout raised.",
    "代理等待服务器超时。请减少单次提交的内容，或请管理员延长代理的超时时间。",
  ],
  told: [(message) => message, (message) => message],
  busy: ["The server is busy. Try again in a moment.", "服务器正忙，请稍后重试。"],
  tooLarge: [
    (why) => `That is too much at once: ${why}`,
    (why) => `内容超过上限，请拆分后重试：${why}`,
  ],
  unreadable: [
    (why) => `That could not be used: ${why}`,
    (why) => `无法处理这些内容，请按提示修改：${why}`,
  ],
  failed: [
    (why) => `The server could not answer: ${why}`,
    (why) => `服务器未能完成请求：${why}`,
  ],
};

// What the rules write. Any other name or value is the user's own, and stays as it is.
const CHINESE_FACTS = new Map(Object.entries({
  status: "状态", affirmed: "肯定", negated: "否定", uncertain: "不确定",
  subject: "主体", patient: "患者", other: "他人",
  time: "时间", current: "当前", past: "既往", hypothetical: "假设",
  section: "段落", tested: "已检测",
  value: "数值", unit: "单位", date: "日期",
}));

export const isChinese = () => document.documentElement.lang !== "en";
export const factWord = (word) => (isChinese() && CHINESE_FACTS.get(word)) || word;

// A message of the server has its texts in each language, with the keys of controls between them.
function spoken(value) {
  const parts = value?.words?.[isChinese() ? "zh" : "en"];
  return parts?.map((part, at) => (at % 2 ? `“${words(part)}”` : part)).join("") ?? value;
}

export function words(key, ...values) {
  const found = WORDS[key][Number(isChinese())];
  return typeof found === "function" ? found(...values.map(spoken)) : found;
}

// The element remembers what it says, to say it again in the other language. No key empties it.
export function write(element, key = "", ...values) {
  Object.assign(element.dataset, { words: key, values: JSON.stringify(values) });
  element.textContent = key && words(key, ...values);
}

export function speak(language) {
  document.documentElement.lang = /^zh/i.test(language) ? "zh-CN" : "en";
  for (const element of document.querySelectorAll("[data-words]")) {
    write(element, element.dataset.words, ...JSON.parse(element.dataset.values ?? "[]"));
  }
  for (const element of document.querySelectorAll("[data-name]")) {
    element.setAttribute("aria-label", words(element.dataset.name));
    if ("placeholder" in element) element.placeholder = words(element.dataset.name);
  }
  dispatchEvent(new Event("language"));
}
