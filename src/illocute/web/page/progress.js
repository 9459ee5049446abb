// The counts, the learning curve, and the export.

import {
  bars,
  call,
  counted,
  decimal,
  el,
  figure,
  fill,
  linkTo,
  number,
  request,
  shape,
} from "./shared.js";

const RETRY_MS = 2000;
const FORMATS = {
  jsonl: "JSON Lines",
  csv: "CSV",
  tsv: "TSV",
  conllu: "CoNLL-U",
  "3i4k": "3i4K",
  text: "Text",
  transcript: "Transcript",
};

function advice({ trend, needed, left }) {
  if (trend === "flat") return "You can stop: more labels have stopped helping much.";
  if (trend === "rising") return left ? "Go on: more labels still help." : "More texts would help.";
  if (needed <= left) return `Go on: it takes about ${number(needed)} more labels to tell if they help.`;
  return `${left ? "Label the rest: the" : "The"} corpus is too small to tell if more labels help.`;
}

function chart(points, width) {
  const [height, left, bottom, most] = [230, 34, 40, points.at(-1).labels];
  const x = (labels) => left + (labels / most) * (width - left - 20);
  const y = (score) => 8 + (1 - score) * (height - bottom - 8);
  const line = (score) => points.map((point) => `${x(point.labels)},${y(score(point))}`);
  const level = (score) => [
    shape("line", { x1: left, x2: width, y1: y(score), y2: y(score) }),
    shape("text", { x: left - 8, y: y(score) + 4, "text-anchor": "end" }, score.toFixed(1)),
  ];
  const dot = ({ labels, macro_f1, accuracy }) => [
    shape(
      "circle",
      { cx: x(labels), cy: y(macro_f1), r: 4 },
      shape("title", {}, `macro-F1 ${decimal(macro_f1)}, accuracy ${decimal(accuracy)}`),
    ),
    shape("text", { x: x(labels), y: y(0) + 17, "text-anchor": "middle" }, number(labels)),
  ];
  const band = [...line((p) => p.interval[0]), ...line((p) => p.interval[1]).reverse()];
  return shape(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Macro-F1 against labels" },
    [0, 0.2, 0.4, 0.6, 0.8, 1].flatMap(level),
    shape("polygon", { points: band.join(" ") }),
    shape("polyline", { points: line((point) => point.macro_f1).join(" ") }),
    points.flatMap(dot),
    shape("text", { x: x(most / 2), y: height - 3, "text-anchor": "middle" }, "labels learnt from"),
  );
}

function curve(found, width) {
  if (!found) return el("p", {}, "The model is not ready yet.");
  const verdict = el("strong", {}, advice(found));
  if (!found.points.length) {
    return el("p", {}, verdict, found.needed <= found.left && " The curve appears after a round or two.");
  }
  const signed = (gain) => (gain < 0 ? "" : "+") + decimal(gain);
  const gain =
    found.gain !== null &&
    ` The later half of the labels changed macro-F1 by ${signed(found.gain)} (${found.gain_interval.map(signed).join(" to ")}).`;
  const method = `Macro-F1 and its 95% interval, on ${counted(found.tested, "random item")} that had no suggestion.`;
  return [
    el("p.trend", {}, verdict, gain),
    chart(found.points, width),
    el("p", {}, method),
  ];
}

async function download(to, extras) {
  el("a", await linkTo(await request("export", { to, extras }))).click();
}

export async function progress(root) {
  const status = await call("status");
  const plot = el("div", {}, el("p", {}, "Measuring…"));
  const people = Object.entries(status.labellers).map(([name, n]) =>
    figure(number(n), `by ${name}`),
  );
  const format = el(
    "select",
    { ariaLabel: "Format" },
    Object.entries(FORMATS).map(([value, text]) => el("option", { value }, text)),
  );
  const extras = el("input", { type: "checkbox" });
  const save = el(
    "button.primary",
    { onclick: () => download(format.value, extras.checked) },
    "Export",
  );
  const card = (heading, ...content) => el("section.card", {}, el("h2", {}, heading), ...content);
  const open = status.disputed > 0 && figure(number(status.disputed), "to settle");
  const total = figure(number(status.labelled), `of ${number(status.records)} labelled`);
  fill(
    root,
    card("Learning curve", plot),
    card("Labels", el("div.figures", {}, total, people, open), bars(Object.entries(status.labels))),
    card(
      "Export",
      el("p", {}, "Each item gets its settled label, or else the majority's. A tie gives none."),
      el("div.row", {}, format, save, el("label.row", {}, extras, "with Other and Unsure")),
    ),
  ).className = "sheet";
  async function draw() {
    const found = await call("curve");
    fill(plot, curve(found, plot.clientWidth));
    if (!found) setTimeout(() => root.isConnected && draw(), RETRY_MS);
  }
  await draw();
}
