// How a model and its answers are shown.

import { chip, colour, el, said, session, title } from "./shared.js";

const SCORES_SHOWN = 4;
const LEAST_SHOWN = 0.005;
const KEYS = {
  rules: "Why: the parts that the sentence was divided into, the rule that fired, and the sentiment step.",
  other:
    "Why: the words that count most for the label. The number is how far the label's log-odds would fall without that word: a word with +0.7 doubles the odds, and one with +2.3 raises them tenfold.",
};
const STAGES = {
  text: "The words settled it, so the recording was not needed.",
  audio: "The words left it open, and the recording decided.",
};

function languageName(code) {
  if (code === "mul") return "Many languages";
  try {
    return new Intl.DisplayNames("en", { type: "language" }).of(code);
  } catch {
    return code;
  }
}

export function modelName({ name, language, purpose }) {
  if (language === "und") return `${purpose[0].toUpperCase()}${purpose.slice(1)} (${name})`;
  return `${languageName(language)}: ${purpose} (${name})`;
}

export const explanationKey = ({ kind }) => KEYS[kind] ?? KEYS.other;

export function glossary({ labels }) {
  return labels.flatMap(({ name, definition }) => [
    el("dt", {}, chip(name)),
    el("dd", { dir: "auto" }, definition),
  ]);
}

const definitionOf = (label) =>
  session.project.scheme.labels.find(({ name }) => name === label)?.definition ?? "";

function scores(answer) {
  const likeliest = Object.entries(answer.scores).sort((a, b) => b[1] - a[1]);
  const shown = likeliest.slice(0, SCORES_SHOWN).filter(([, share]) => share >= LEAST_SHOWN);
  const row = ([label, share]) => [
    el("span", { title: definitionOf(label) }, title(label)),
    el("i", { ...colour(label), "--share": share }),
    el("span.count", {}, share > 0.99 ? ">99%" : `${(share * 100).toFixed(0)}%`),
  ];
  const heading = shown.length > 0 && el("small", {}, "Probability, by the model");
  return el("div.scores", {}, heading, shown.flatMap(row));
}

function noLabel() {
  const least = session.project.scheme.min_score;
  if (!least) return "No label.";
  return `No label: none reaches this model's minimum probability of ${Math.round(100 * least)}%.`;
}

/** A card for one of the turns. */
export function result({ speaker, text, answer }, at, turns) {
  const earlier = answer.antecedent && turns[at - answer.antecedent];
  const remarks = [
    earlier && `Builds on: ${earlier.speaker && `${earlier.speaker}: `}${earlier.text}`,
    answer.resolved && `In full: ${answer.resolved}`,
    STAGES[answer.stage],
    answer.contour && `Final intonation: ${title(answer.contour)}`,
    answer.label && answer.explanation && `Why: ${answer.explanation}`,
  ];
  const words = [speaker && el("span.speaker", {}, speaker), said("span.text", text)];
  const label = answer.label ? [chip(answer.label), definitionOf(answer.label)] : noLabel();
  const notes = [label, ...remarks].map((note) => note && el("p", {}, note));
  return el("li.card", {}, el("div", {}, el("div.words", {}, words), notes), scores(answer));
}
