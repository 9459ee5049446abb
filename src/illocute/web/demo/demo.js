// Labels what is typed, as it is typed: each line is a turn, and `A: text` names its speaker.

import { chip, colour, el, fill, notice, said, session, title } from "./shared.js";

const SCORES_SHOWN = 4;
const EXAMPLES = {
  sv: "Vad kostar bilen?\nStäng dörren, är du snäll.\nVilken underbar dag!",
  ko: "거실 불 좀 꺼 줘\n천천히 가고 있어\n천천히 가고 있어?",
  en: "A: When does the meeting start?\nB: At ten.\nA: Okay.",
};
const form = document.querySelector("form");
const [hint, results, recording, forget] = ["hint", "results", "recording", "forget"].map((id) =>
  document.getElementById(id),
);
let models, about, timer, pending;

async function call(path, body, signal) {
  const response = await fetch(path, body && { method: "POST", body, signal }).catch(() => {
    throw new Error("the server does not answer");
  });
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function turnOf(line) {
  const [, speaker, text] = (about.context && line.match(/^([^\s:]{1,20}):\s+(.*)/)) || [];
  return speaker ? { speaker, text } : { text: line };
}

function result(answer, lines, at) {
  const likeliest = Object.entries(answer.scores).sort((a, b) => b[1] - a[1]);
  const score = ([label, share]) => [
    el("span", {}, title(label)),
    el("i", { ...colour(label), "--share": share }),
    el("span.count", {}, `${(share * 100).toFixed(0)}%`),
  ];
  const remarks = [
    answer.antecedent && `Builds on: ${lines[at - answer.antecedent]}`,
    answer.stage && `Decided by the ${answer.stage}`,
    answer.contour && `Contour: ${title(answer.contour)}`,
    answer.explanation,
  ];
  const words = said("div.text", answer.transcript ?? lines[at]);
  const notes = remarks.map((remark) => remark && el("p", { dir: "auto" }, remark));
  return el(
    "li.card",
    {},
    el("div", {}, words, answer.label && chip(answer.label), notes),
    el("div.scores", {}, likeliest.slice(0, SCORES_SHOWN).flatMap(score)),
  );
}

async function answers(signal) {
  const [file] = form.audio.files;
  const text = about.reads_text ? form.text.value.trim() : "";
  if (file) {
    const body = new FormData(form);
    return [[text || file.name], [await call("audio", body, signal)]];
  }
  const lines = text.split("\n").filter((line) => line.trim());
  if (!lines.length || about.needs_audio) return [[], []];
  const sent = { model: about.name, explain: form.explain.checked, turns: lines.map(turnOf) };
  return [lines, (await call("dialogue", JSON.stringify(sent), signal)).results];
}

async function update() {
  pending?.abort();
  const { signal } = (pending = new AbortController());
  forget.hidden = !form.audio.value;
  hint.textContent = form.audio.value
    ? "The recording is taken as one utterance."
    : about.needs_audio
      ? "Choose a recording of one utterance."
      : `One utterance on each line.${about.context ? " Begin with “A: ” to name its speaker." : ""}`;
  try {
    const [lines, found] = await answers(signal);
    if (signal.aborted) return;
    fill(results, found.map((answer, at) => result(answer, lines, at)));
    notice("");
  } catch (error) {
    if (signal.aborted) return;
    fill(results);
    notice(error.message);
  }
}

function choose() {
  about = models.find(({ name }) => name === form.model.value);
  session.project = { scheme: about };
  if (["", ...Object.values(EXAMPLES)].includes(form.text.value)) {
    form.text.value = EXAMPLES[about.language] ?? "";
  }
  form.text.hidden = !about.reads_text;
  recording.hidden = !about.takes_audio;
  if (!about.takes_audio) form.audio.value = "";
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", ({ target }) => {
  if (target === form.model) choose();
  clearTimeout(timer);
  timer = setTimeout(update, target === form.text ? 150 : 0);
});
forget.addEventListener("click", () => {
  form.audio.value = "";
  update();
});

try {
  models = await call("models");
  fill(form.model, models.map(({ name }) => el("option", { value: name }, name)));
  choose();
  update();
} catch (error) {
  notice(error.message);
}
