// The parts of the labelling view that hold no state of its own.

import { bars, chip, colour, el, hue, notice, said, session, title } from "./shared.js";

const LETTERS = "qwertyiadfhjklxcvbnmp";
const KEYS = [..."1234567890", ...LETTERS, ...LETTERS.toUpperCase()];
const EXTRAS = {
  other: { key: "o", definition: "None of the labels: broken, merged or in another language." },
  unsure: { key: "u", definition: "Stays ambiguous, even in its context." },
};

/** The scheme's labels, then Other and Unsure, each with its key. */
export function choices() {
  const { scheme, choices: names } = session.project;
  const extra = (name) => ({ name, extra: true, ...EXTRAS[name] });
  const labels = scheme.labels.map((label, at) => ({ ...label, key: KEYS[at] }));
  return [...labels, ...names.slice(labels.length).map(extra)];
}

export const key = (name) => name && el("kbd", {}, name);

export function guidelines() {
  const entry = (choice) => [
    el("dt", colour(choice.name), key(choice.key), title(choice.name)),
    choice.definition && el("dd", { dir: "auto" }, choice.definition),
  ];
  return el("aside", {}, el("h2", {}, "Guidelines"), el("dl", {}, choices().flatMap(entry)));
}

export function ticks(labels) {
  const tick = (_, at) => (at < labels.length ? el("i.done", colour(labels[at])) : el("i"));
  return el("div.ticks", {}, Array.from({ length: session.project.round }, tick));
}

const speakers = new Map();

export function turn({ speaker, text }, kind, properties = {}) {
  if (!speakers.has(speaker)) speakers.set(speaker, hue(speakers.size));
  const who = speaker && el("span.speaker", { title: speaker, ...speakers.get(speaker) }, speaker);
  return el(`div.turn.${kind}`, properties, who, said("span.text", text));
}

export function votes(given) {
  const vote = ({ labeller, label, antecedent }) =>
    el("span.vote", {}, labeller, chip(label), antecedent && `${antecedent} back`);
  return el("div.row.votes", {}, given.map(vote));
}

export function tally(labels) {
  const count = (name) => [name, labels.filter((label) => label === name).length];
  return bars(session.project.choices.map(count).filter(([, n]) => n));
}

const sound = new Audio();
sound.onerror = () => notice("the recording is missing, or a browser cannot play it");

export const silence = () => sound.pause();

/** A browser stops up to a quarter of a second after a fragment's end, so watch the time too. */
export function play({ item, audio: { start, end } }) {
  sound.src = `api/audio?item=${item}#t=${start}${end ? `,${end}` : ""}`;
  const source = sound.src;
  const watch = () => {
    if (sound.src !== source || sound.paused) return;
    if (sound.currentTime >= end) silence();
    else setTimeout(watch, 10);
  };
  sound.play().then(end ? watch : null, () => {}); // refused until the page has had a key or click
}

addEventListener("hashchange", silence);
