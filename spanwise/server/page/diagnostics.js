// Words a diagnostic in the page's language, and with the names of the page's own controls.
import { isChinese, words } from "./words.js";

// The server spells a control as the command's flag.
const CONTROLS = {
  text_column: "textColumn", id_column: "idColumn", sheet: "sheet", encoding: "encoding",
  from: "format", by: "rowForEach", date: "dateColumn", date_order: "dateOrder",
};

// By kind, for what a file of notes can cause. Any other keeps the server's English.
export const CHINESE = {
  title: "数据上方的一行被当作标题跳过。如果它是数据，请修改文件。",
  no_data: "跳过了一行合计或单位。请删除或修改该行。",
  encoding: "文件不是 UTF-8 编码，已按 {name} 读取。如有乱码，请在 --encoding 中填写正确的编码。",
  encoding_shown: "文件是有效的 {name}，因此没有使用 --encoding。",
  text_column: "已把“{column}”列当作病历正文。如果不对，请在 --text_column 中填写列名。",
  one_column: "每一行被当作句子中的一个词。如果每行是一份病历，请在 --from 中选择。",
  label_column_unread: "有一列可能是标注，但只作为附加信息保留，没有读作实体。",
  labels_unread: "字段“{key}”看起来像标注，但只作为附加信息保留。",
  unknown_field: "字段“{key}”没有保留。",
  unwrapped: "记录是从一个对象内部的列表中读取的。",
  inline_tags_kept: "正文中的标签已作为正文的一部分保留。",
  unseen_text: "隐藏或带删除线的文字没有读取。",
  unknown_symbol: "符号字体中有无法识别的字符。如果它很重要，请改用普通字体输入。",
  margins: "页眉、页脚、脚注和批注没有读取。",
  embedded: "嵌入的文档或对象没有读取。如果其中有病历内容，请以文字形式放入正文。",
  formula: "有公式没有保存结果，已按空单元格读取。请用电子表格软件打开并重新保存。",
  sheet_skipped: "工作表“{name}”是隐藏的，或者列不相同，因此没有读取。可以在 --sheet 中指定它。",
  sheets_joined: "工作表 {names} 的表头相同，已合并读取。",
  mention_moved: "实体的文字与其位置不符，已移到附近唯一相符的位置。",
  mention_disagrees: "实体的文字与其位置不符，已保留原位置。请修改文件。",
  entity_trimmed: "实体两端的空白已去掉。",
  entity_blank: "只含空白的实体已删除。",
  formula_escaped: "有单元格会被电子表格当作公式，已在开头加上单引号。JSON Lines 和 Excel 格式保留原文。",
  lost_empty: "没有实体的病历不会出现在实体清单中。JSON Lines 格式保留全部病历。",
  step_idle: "{step} 只处理实体，但前 {records} 份病历中没有实体。请上传带实体标注的文件。",
  step_types: "{step} 只处理 {types}，但前 {records} 份病历中只有 {given}。类型的写法必须一致。",
  step_new_types: "{step} 是用 {types} 训练的，但前 {records} 份病历中只有 {given}。请核对结果。",
  unreadable_text: "有病历的语种与模型 {step} 学过的不同，其结果不可靠。请改用相应语种的模型。",
  key_missing: "有病历在 --by 所选的列中没有值，已归入空白的一行。该行可能混有多位患者，请补全。",
  key_odd: "--by 所选的列中有 NULL 之类的占位值或非文本值。该行可能混有多位患者，请修改。",
  key_alike: "--by 所选的列中有些值只在大小写、全半角、空格或前导零上不同，已各占一行。如属同一患者，请统一写法。",
  key_stripped: "--by 所选的列中，值两端的空白已忽略。",
  id_repeated: "编号相同的病历合为一行。如果它们不是同一份，请使用不同的编号。",
  unknown_value: "无法理解 {pair} 的含义，已忽略。",
  unknown_subject: "无法理解 {pair} 的含义，因此没有把它算作患者本人的情况。",
  table_empty: "没有找到实体，因此汇总表中没有发现项。",
  table_status: "实体没有肯定或否定的状态，因此 mentioned 也包含病历中否认的内容。请让管理员加上 rules:status。",
  table_status_unmapped: "实体没有肯定或否定的状态，因此 mentioned 也包含病历中否认的内容。请让管理员加上 rules:status。",
  date_column: "已把“{column}”列当作病历本身的日期。如果不对，请在 --date 中填写列名。",
  date_columns: "{columns} 都可能是病历本身的日期，因此都没有使用。请在 --date 中填写列名。",
  date_unread: "“{column}”列中有单元格不是日期，该病历因此没有日期。请写成 2019-03-05 的形式。",
  date_order: "“{column}”列中形如 03/04/2019 的日期，已依据其他各行按 {order} 的顺序读取。",
  table_undated: "所有发现都没有日期。请填写 --date，或请管理员加上 rules:dates。",
  table_note_dates: "没有发现由正文给出日期，因此都使用病历本身的日期。如果病历记述了更早的事，请让管理员加上 rules:dates。",
  table_text_dates: "病历本身没有日期，因此只有正文给出日期的发现才有日期。如果有日期列，请在 --date 中填写列名。",
  study_column: "研究变量表的“{name}”列无法识别，仅作为备注保留。",
  study_unmatched: "变量 {variable} 没有匹配到任何实体，请检查该行。实体类型有：{types}。",
  study_unfilled: "变量 {variable} 匹配到 {mentions} 处，但没有一处能填入单元格。它需要患者本人的、带有状态及数值或日期的实体。",
  study_unordered: "{variable} 有 {cells} 个单元格为空，因为日期不足以确定数值的先后。请查看 mentions 工作表。",
  study_incomparable: "{variable} 有 {cells} 个单元格为空，因为数值或单位无法比较。可在研究变量表的“单位”列指定一种单位。",
  study_unitless: "{variable} 有 {cells} 个单元格中，没有单位的数值按其他数值的单位比较。填写“单位”列可排除这些数值。",
  study_other_unit: "{variable} 有 {cells} 个单元格略去了无法换算为指定单位的数值。",
  study_undated: "{variable} 有 {cells} 个单元格只依据有日期的记述，略去了没有日期的记述。",
  study_units: "{variable} 各行共有 {units} 种单位。比较之前，请在研究变量表的“单位”列指定一种。",
  study_text: "{variable} 有 {cells} 个单元格不是单纯的数字（如 <0.01 或 130/80），保留为文本。",
  sheet_too_large: "表格超出了 Excel 的容量。CSV 文件是完整的，但 Excel 只能显示一部分。",
};

export function withControls(text) {
  const named = (flag, name) => (Object.hasOwn(CONTROLS, name) ? `“${words(CONTROLS[name])}”` : flag);
  return text.replace(/--([a-z_]+)/g, named);
}

export function worded({ kind, message, count, places: [first], arguments: given }) {
  if (!(isChinese() && Object.hasOwn(CHINESE, kind))) return withControls(message);
  const text = withControls(CHINESE[kind]).replace(/\{(\w+)\}/g, (_, name) => given[name]);
  return (first?.line ? `第 ${first.line} 行：` : "") + text + (count > 1 ? `（共 ${count} 处）` : "");
}
