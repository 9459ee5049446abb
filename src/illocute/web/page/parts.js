// The parts of the labelling view that hold no state of its own.

import { bars, chip, colour, el, hue, notice, request, said, session, title } from "./shared.js";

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

export function turn({ speaker, text }, kind, properties = {}, ...more) {
  if (!speakers.has(speaker)) speakers.set(speaker, hue(speakers.size));
  const who = speaker && el("span.speaker", { title: speaker, ...speakers.get(speaker) }, speaker);
  return el(`div.turn.${kind}`, properties, who, said("span.text", text), ...more);
}

/** Who chose the turn so many turns back as the antecedent. */
export function voters(given, back) {
  const names = given.filter(({ antecedent }) => antecedent === back).map((x) => x.labeller);
  return names.length > 0 && el("span.voters", {}, `chosen by ${names.join(", ")}`);
}

export function undoneText({ label, text, former }) {
  const name = (given) => title(given ?? "skipped");
  const back = former?.antecedent ? `, ${former.antecedent} back` : "";
  const again = former ? `. It is again ${name(former.label)}${back}.` : "";
  return `Undone: ${name(label)} for “${text}”${again}`;
}

/** What Undo would take back. */
export const lastSaved = ({ latest, latest_text }) =>
  latest ? ["Saved ", chip(latest.label), " ", said("span", latest_text)] : [];

/** Shrink the utterance until the view fits the window. What still does not fit makes it grow. */
export function fit(pane) {
  const own = pane.querySelector(".own");
  for (const size of ["", "long", "longer", "longest"]) {
    own.dataset.size = size;
    const few = own.offsetHeight < 4 * parseFloat(getComputedStyle(own).lineHeight);
    if (few || pane.getBoundingClientRect().bottom + scrollY <= innerHeight) break;
  }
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
let plays = 0;
sound.onerror = () => notice("a browser cannot play this recording");

export function silence() {
  plays += 1;
  sound.pause();
}

export async function play({ item }) {
  silence();
  const mine = plays;
  try {
    const recording = await (await request("audio", { item })).blob();
    if (mine !== plays) return;
    URL.revokeObjectURL(sound.src);
    sound.src = URL.createObjectURL(recording);
    sound.play().catch(() => {}); // refused until the page has had a key or a click
  } catch (error) {
    if (mine === plays) notice(error.message);
  }
}

addEventListener("hashchange", silence);
