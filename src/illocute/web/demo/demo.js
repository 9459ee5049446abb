// The page for trying the models on typed text, on a recording, or on a file.

import { explanationKey, glossary, modelName, result } from "./answers.js";
import { pitchChart, record } from "./recording.js";
import { el, fetched, fill, linkTo, notice, number, remarksOf } from "./shared.js";
import { sentence, session } from "./shared.js";

const FIRST_CHOICE = "multi";
const EXAMPLES = {
  mul: [
    "Could you shut the door?",
    "¿A qué hora sale el tren?",
    "Ich rufe dich morgen an, versprochen.",
    "Merci beaucoup !",
    "Tåget går klockan fem.",
    "거실 불 좀 꺼 줘",
    "你叫什么名字？",
  ].join("\n"),
  sv: "Vad kostar bilen?\nStäng dörren, är du snäll.\nVilken underbar dag!",
  ko: "거실 불 좀 꺼 줘\n천천히 가고 있어\n천천히 가고 있어?",
  en: "A: When does the meeting start?\nB: At ten.\nA: Okay.",
};
const RECORDINGS = /\.(wav|flac|mp3|og[ga]|opus|m4a|mp4|aac|webm)$/i;

const form = document.querySelector("form");
const part = (id) => document.getElementById(id);
const megabytes = (bytes) => `${number(Math.floor(bytes / 2 ** 20))} MB`;
let models, limits, about, timer, pending, recorder;
/** What takes the place of the typed text: a `file`, and whether it is a `sound`. */
let upload = null;

/** The server's messages name the command's options, for which this page has fields. */
function reworded({ message }) {
  const field = (_, name) => `the field “${sentence(name.replace("-", " ")).slice(0, -1)}”`;
  return message.replace(/^audio: /, "").replace(/--(text-column|encoding|format)\b/g, field);
}

function post(path, fields, signal) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  return fetched(path, { method: "POST", body, signal });
}

async function tagText(signal) {
  if (about.needs_audio) return [];
  const sent = { model: about.name, explain: form.explain.checked, text: form.text.value };
  if (about.resolves) sent.resolve = true;
  const body = new Blob([JSON.stringify(sent)]);
  if (body.size > limits.json_bytes) {
    throw new Error("this is too much text for the box; save it as a file, and drop that here");
  }
  const { turns, remarks } = await (await fetched("transcript", { method: "POST", body, signal })).json();
  notice(remarks.map(sentence).join(" "), "remark");
  return turns.map(result);
}

const needsWords = () => about.reads_text && !about.transcribes && !form.words.value.trim();

async function tagRecording(signal) {
  if (!about.takes_audio || needsWords()) return [];
  const text = about.reads_text ? form.words.value : "";
  const sent = { audio: upload.file, model: about.name, explain: form.explain.checked, text };
  const answer = await (await post("audio", sent, signal)).json();
  return [{ text: answer.transcript ?? (text || upload.file.name), answer }].map(result);
}

async function tagFile(signal) {
  if (about.needs_audio) return [];
  fill(part("results"), el("li.card.file", {}, "Tagging…"));
  const options = ["format", "text_column", "encoding", "to"].map((x) => [x, form[x].value.trim()]);
  const sent = { file: upload.file, model: about.name, ...Object.fromEntries(options) };
  const response = await post("file", sent, signal);
  const link = await linkTo(response);
  const save = el("a.button.primary", link, `Download ${link.download}`);
  return [el("li.card.file", {}, el("span", {}, remarksOf(response)), save)];
}

function hint() {
  if (upload?.sound && !about.takes_audio) {
    const others = models.filter((model) => model.takes_audio).map(({ name }) => name);
    return `This model reads only text.${others.length ? ` These listen: ${others.join(", ")}.` : ""}`;
  }
  if (upload?.sound) return needsWords() ? "Type the words that were said, to get a label." : "";
  if (about.needs_audio) return "This model needs a recording of one utterance.";
  if (upload) return "Recordings that the file names are not opened.";
  return "One utterance on each line, or a transcript with the speakers' names.";
}

/** Show the controls that suit the model and what it is given. */
function arrange() {
  const isFile = upload?.sound === false;
  form.text.hidden = Boolean(upload) || about.needs_audio;
  part("upload").hidden = !upload;
  part("sound").hidden = isFile;
  part("reading").hidden = !isFile;
  part("words").hidden = !(about.reads_text && about.takes_audio);
  part("explaining").hidden = isFile || !about.reads_text;
  part("key").hidden = part("explaining").hidden || !form.explain.checked;
  part("hint").hidden = !(part("hint").textContent = hint());
}

async function update() {
  clearTimeout(timer);
  pending?.abort();
  const { signal } = (pending = new AbortController());
  arrange();
  notice("");
  try {
    const cards = await (!upload ? tagText : upload.sound ? tagRecording : tagFile)(signal);
    if (!signal.aborted) fill(part("results"), cards);
  } catch (error) {
    if (signal.aborted) return;
    fill(part("results"));
    notice(reworded(error));
  }
}

async function drawPitch(own) {
  const chart = fill(part("pitch"));
  const drawn = await post("pitch", { audio: own.file })
    .then(async (response) => pitchChart(await response.json(), chart.clientWidth))
    .catch((error) => el("p", {}, sentence(`no pitch: ${reworded(error)}`)));
  if (upload === own) fill(chart, drawn);
}

/** Take a file in place of the text or, with none, go back to the text. */
function take(file, sound = /^(audio|video)\//.test(file?.type) || RECORDINGS.test(file?.name)) {
  if (file?.size > limits.upload_bytes) {
    const advice = sound ? "" : "; the command 'illocute tag' takes any size";
    return notice(`the file is larger than the limit of ${megabytes(limits.upload_bytes)}${advice}`);
  }
  upload = file ? { file, sound } : null;
  part("name").textContent = file?.name ?? "";
  form.words.value = "";
  const player = form.querySelector("audio");
  player.pause();
  URL.revokeObjectURL(player.src);
  if (upload?.sound) player.src = URL.createObjectURL(file);
  update();
  if (upload?.sound) drawPitch(upload);
}

function chooseModel() {
  about = models.find(({ name }) => name === form.model.value);
  session.project = { scheme: about };
  if (["", ...Object.values(EXAMPLES)].includes(form.text.value)) {
    form.text.value = EXAMPLES[about.language] ?? "";
  }
  part("key").textContent = explanationKey(about);
  fill(document.querySelector("summary"), `The ${about.labels.length} labels of this model`);
  fill(document.querySelector("dl"), glossary(about));
}

/** In the tab's history, so that Back and Reload come back to the same. */
function keepState() {
  const { model, text, explain } = form;
  history.replaceState({ model: model.value, text: text.value, explain: explain.checked }, "");
}

function onInput({ target }) {
  if (target.type === "file") {
    const [file] = target.files;
    target.value = ""; // so that the same file can be chosen again
    return file && take(file, target === form.audio || undefined);
  }
  if (target === form.model) chooseModel();
  const typed = ["text", "textarea"].includes(target.type);
  clearTimeout(timer);
  timer = setTimeout(() => (keepState(), update()), !typed ? 0 : upload ? 600 : 150);
}

async function toggleRecording({ currentTarget: button }) {
  if (recorder) return recorder.stop();
  const text = button.textContent;
  button.disabled = true;
  recorder = await record(limits.seconds).finally(() => (button.disabled = false));
  Object.assign(button, { textContent: "Stop recording", className: "recording" });
  take(await recorder.file, true);
  Object.assign(button, { textContent: text, className: "" });
  recorder = null;
}

function onDrag(event) {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.toggle("dragging", event.type === "dragover");
  if (event.type === "drop") take(event.dataTransfer.files[0]);
}

async function start() {
  const get = async (path) => (await fetched(path)).json();
  [models, limits] = await Promise.all([get("models"), get("limits")]);
  const option = (model) => el("option", { value: model.name }, modelName(model));
  fill(form.model, models.map(option));
  const served = (name) => models.some((model) => model.name === name);
  form.model.value = [history.state?.model, FIRST_CHOICE, models[0].name].find(served);
  form.text.value = history.state?.text ?? "";
  form.explain.checked = history.state?.explain ?? false;
  part("limits").textContent =
    `Or drop a file here: a table, a transcript, subtitles or a corpus of up to ` +
    `${megabytes(limits.upload_bytes)} and ${number(limits.records)} records, ` +
    `or a recording of up to ${limits.seconds} seconds. The server keeps nothing.`;
  form.addEventListener("input", onInput);
  part("remove").onclick = () => take(null);
  part("record").onclick = toggleRecording;
  for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, onDrag);
  chooseModel();
  await update();
}

form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("unhandledrejection", (event) => notice(event.reason.message));
start();
