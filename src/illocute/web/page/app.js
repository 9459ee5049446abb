// The frame: who is labelling, which view is shown, and which key was pressed.

import { ownLabels, settling } from "./lists.js";
import { progress } from "./progress.js";
import { call, el, fill, notice, remember, remembered, sentence, session } from "./shared.js";
import { work } from "./work.js";

const RETRY_MS = 2000;
const DOUBLE_CLICK = { ms: 350, pixels: 12 };
const VIEWS = {
  label: (root) => work(root, "label"),
  check: (root) => work(root, "check"),
  settle: (root, item) => (item ? work(root, "settle", item) : settling(root)),
  list: (root, item, mode) => (item ? work(root, mode, item) : ownLabels(root)),
  progress,
};

function freshView() {
  const root = el("div");
  fill(document.querySelector("main"), root);
  session.onKey = null;
  notice("");
  return root;
}

/** Show a view, or else why it cannot be shown. While the server is down, keep trying. */
async function open(view, root = freshView()) {
  try {
    session.project ??= await project();
    await view(root);
  } catch (error) {
    if (error.status === undefined) throw error;
    const down = error.status === 0;
    const [heading, text] = down
      ? ["The server does not answer", "Start it again, and this page will go on by itself."]
      : ["This cannot be shown", sentence(error.message)];
    const reload = !down && el("button", { onclick: () => location.reload() }, "Reload");
    const parts = [el("h1", {}, heading), el("p", {}, text), reload && el("div.row", {}, reload)];
    fill(root, el("section.card.message", {}, parts)).className = "";
    if (down) setTimeout(() => root.isConnected && open(view, root), RETRY_MS);
  }
}

async function project() {
  const found = await call("project");
  document.title = `${found.name} · illocute`;
  document.getElementById("corpus").textContent = found.name;
  return found;
}

async function route(root) {
  if (!session.labeller) return askName(root);
  const [wanted, ...rest] = location.hash.slice(1).split("/");
  const view = Object.hasOwn(VIEWS, wanted) ? wanted : "label";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  }
  document.activeElement.blur(); // or Enter would follow the link again
  document.getElementById("labeller").textContent = session.labeller;
  await VIEWS[view](root, ...rest);
}

async function askName(root) {
  const { labellers } = await call("project");
  const input = el("input", { required: true, maxLength: 40, ariaLabel: "Your name" });
  const choose = async (labeller) => {
    await call("labels", { labeller }); // which refuses a name that cannot be used
    remember("labeller", (session.labeller = labeller));
    await open(route);
  };
  const onsubmit = (event) => {
    event.preventDefault();
    choose(input.value.trim());
  };
  const known = labellers.map((name) => el("button", { onclick: () => choose(name) }, name));
  const card = el(
    "section.card.message",
    {},
    el("h1", {}, "Who is labelling?"),
    el("p", {}, "Each person's labels are kept apart, so that they can be compared."),
    el("form.row", { onsubmit }, input, el("button.primary", {}, "Start")),
    known.length > 0 && el("div.row", {}, known),
  );
  fill(root, card);
  input.focus();
}

/** Under a Korean or any other non-Latin layout, a key counts as its Latin letter. */
function keyOf(event) {
  const [, digit, letter] = /^(?:Digit(\d)|Key(\w))$/.exec(event.code) ?? [];
  const latin = /^[ -~]$/.test(event.key) ? /[a-z]/i.exec(event.key)?.[0] : letter;
  if (!latin) return digit ?? event.key;
  return event.shiftKey ? latin.toUpperCase() : latin.toLowerCase();
}

addEventListener("keydown", (event) => {
  const key = keyOf(event);
  const presses = ["Enter", " "].includes(key) && event.target.matches("button, a");
  if (presses || event.altKey || event.target.matches("input, select")) return;
  if ((event.ctrlKey || event.metaKey) && key !== "z") return;
  const action = session.onKey?.(key);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("Arrow")) action(); // a held key must not label unread items
});

/** The second click of a double click would land on whatever the first one brought up. */
let lastClick = null;
function onClick(event) {
  if (!event.detail) return; // it came from the keyboard
  // Not every browser or input device counts the clicks in `detail`.
  const close =
    lastClick &&
    event.timeStamp - lastClick.timeStamp < DOUBLE_CLICK.ms &&
    Math.hypot(event.x - lastClick.x, event.y - lastClick.y) < DOUBLE_CLICK.pixels;
  const second = event.detail > 1 || close;
  lastClick = event;
  event.target.closest("button")?.blur();
  if (!second || event.target.closest("input, select, label")) return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("click", onClick, { capture: true });
addEventListener("unhandledrejection", (event) => notice(event.reason.message));
addEventListener("hashchange", () => open(route));
document.getElementById("labeller").onclick = () => open(askName);

session.labeller = remembered("labeller", "");
open(route);
