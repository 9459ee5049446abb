// One item at a time: labelling, blind checking, settling, or correcting an earlier label.

import { choices, fit, guidelines, key, lastSaved, play, silence, tally } from "./parts.js";
import { ticks, turn, undoneText, voters, votes } from "./parts.js";
import { call, colour, counted, el, fill, notice, number } from "./shared.js";
import { remember, remembered, session, title } from "./shared.js";

const ENDS = {
  label: [
    "Nothing is left to label",
    "Every utterance on offer is labelled, skipped or open elsewhere.",
  ],
  check: ["Nothing to check", "Labelled items come back here, without their labels."],
  settle: ["Everything is settled", "No item has an open disagreement."],
};

export async function work(root, mode, item) {
  const correcting = item !== undefined && mode !== "settle";
  const all = choices();
  const pointing = all.some((choice) => choice.antecedent);
  const pane = el("section.task");
  let state, antecedent, keys, busy, resting;

  function show(reply, rest = false) {
    if (!root.isConnected) return;
    [state, resting] = [reply, rest];
    antecedent = state.task?.antecedent ?? null;
    notice(state.failure ? `items come at random, since the model failed: ${state.failure}` : "");
    if (state.undone) notice(undoneText(state.undone), "remark");
    scrollTo(0, 0);
    draw();
    if (state.task?.audio && !rest) play(state.task);
    else silence();
  }

  /** The page moves on only when the server has confirmed, and takes no other key until then. */
  async function send(path, body, then) {
    if (busy) return;
    busy = true;
    pane.ariaBusy = true;
    try {
      then(await call(path, { mode }, body));
    } catch (error) {
      if (error.status === 409)
        show(await load(correcting || mode === "settle" ? state.task?.item : undefined));
      notice(`not saved: ${error.message}`);
    } finally {
      busy = false;
      pane.ariaBusy = false;
    }
  }

  function load(wanted) {
    return wanted === undefined ? call("next", { mode }) : call("item", { mode, item: wanted });
  }

  function answer(label) {
    const { item, standing } = state.task;
    if (!antecedent && all.some((choice) => choice.name === label && choice.antecedent)) {
      const earlier = state.task.turns[0].back > 0;
      if (earlier) return notice("choose the antecedent first: click a turn, or press ↑");
    }
    send("answer", { item, label, antecedent, revision: standing.revision }, (reply) => {
      if (!root.isConnected) return;
      if (correcting) return void (location.hash = "#list");
      const full = reply.done > state.done && reply.done % session.project.round === 0;
      show(reply, full && mode !== "settle");
    });
  }

  async function skip() {
    if (mode === "settle") show(await call("next", { mode, after: state.task.item }));
    else answer(null);
  }

  function undo() {
    const undone = state.latest;
    send("undo", undone, (reply) => {
      const again = reply.task?.item === undone.item && !reply.task.standing.label;
      if (again) reply.task.antecedent = undone.antecedent ?? reply.task.antecedent;
      show(reply);
    });
  }

  /** A button whose key does the same. */
  function action(kind, name, onclick, properties, ...content) {
    if (onclick) keys.set(name, onclick);
    const shown = { Enter: "↵", " ": "space", Escape: "esc" }[name] ?? name;
    return el(kind, { onclick, disabled: !onclick, ...properties }, key(shown), ...content);
  }

  /** `stored` names the setting in the browser's storage. */
  function toggle(name, letter, text, usual = true, stored = name) {
    const on = remembered(stored, usual);
    const flip = () => {
      remember(stored, !on);
      draw();
    };
    root.classList.toggle(`no-${name}`, !on);
    return action("button.quiet", letter, flip, { ariaPressed: on, value: name }, text);
  }

  function point(back) {
    antecedent = back;
    for (const node of pane.querySelectorAll(".before .turn")) {
      node.ariaSelected = node.back === back;
      if (node.back === back) node.scrollIntoView({ block: "nearest" });
    }
  }

  function conversation({ turns, previous, audio, votes: given }) {
    const before = turns.filter(({ back }) => back > 0);
    const own = turns[before.length];
    const pick = ({ back }) => {
      const ariaSelected = back === antecedent;
      return pointing ? { back, ariaSelected, role: "option", onclick: () => point(back) } : {};
    };
    const move = (step) => () => {
      const at = before.findIndex(({ back }) => back === antecedent);
      const next = at < 0 ? before.at(-1) : before[at + step];
      if (next) point(next.back);
    };
    if (pointing) keys.set("ArrowUp", move(-1)).set("ArrowDown", move(1));
    const list = pointing ? { role: "listbox", ariaLabel: "The antecedent" } : {};
    const listen = audio && action("button.play", " ", () => play(state.task), {}, "Play");
    return [
      el(
        "div.before",
        {},
        el(
          "div",
          list,
          previous && turn({ speaker: own.speaker && " ", text: previous }, "near"),
          before.map((one) => turn(one, "near", pick(one), voters(given, one.back))),
        ),
      ),
      el("div.focus", { ariaLive: "polite" }, turn(own, "own"), listen),
      el(
        "div.after",
        {},
        turns.slice(before.length + 1).map((one) => turn(one, "near")),
      ),
    ];
  }

  function buttons(task) {
    const suggestion = remembered("suggestions", true) && task.suggestion;
    if (suggestion) keys.set("Enter", () => answer(suggestion));
    const button = ({ name, key: letter, extra, definition = "" }) => {
      const kind = extra
        ? "button.extra"
        : `button.choice${name === suggestion ? ".suggested" : ""}`;
      const ariaPressed = name === task.standing.label;
      const properties = { ...colour(name), title: definition, ariaPressed, value: name };
      const hint = name === suggestion && el("span.hint", { title: "The model's guess" }, "↵");
      return action(
        kind,
        letter,
        () => answer(name),
        properties,
        el("span.name", {}, title(name)),
        hint,
      );
    };
    const labels = all.filter(({ extra }) => !extra);
    const confirm = task.standing.label && (() => answer(task.standing.label));
    const leave = correcting
      ? [
          action("button.extra", "Escape", () => (location.hash = "#list"), {}, "back"),
          pointing && action("button.primary", "Enter", confirm, {}, "save"),
        ]
      : [action("button.extra", "s", skip, {}, "skip"), undoButton()];
    return el(
      "div.answers",
      {},
      el(`div.choices${labels.length > 9 ? ".many" : ""}`, {}, labels.map(button)),
      el("div.extras", {}, all.filter(({ extra }) => extra).map(button), leave),
    );
  }

  function undoButton() {
    if (state.latest) keys.set("Backspace", undo);
    return action("button.extra", "z", state.latest && undo, {}, "undo");
  }

  function remark(task) {
    if (correcting) return "Correcting an earlier label";
    if (mode === "check") return "Blind check: earlier labels are hidden";
    if (mode === "settle") return "Your answer decides";
    if (task.random) return "A random draw, shown without a suggestion";
    return state.learnt && task.suggestion
      ? `Chosen by a model of ${counted(state.learnt, "label")}`
      : "";
  }

  function meter() {
    const { round } = session.project;
    const labels = state.done % round || resting ? state.round : [];
    const count = `Round ${number(Math.floor(state.done / round) + !resting)}`;
    const done = el("span.count", {}, `${labels.length} of ${round}`);
    return el("div.meter", {}, el("strong", {}, count), ticks(labels), done);
  }

  function draw() {
    const { task } = state;
    const { connected, identity } = session.project;
    const top = !correcting && mode !== "settle" && meter();
    keys = new Map();
    if (resting || !task) {
      const [heading, text] = resting
        ? ["Round done", `${counted(state.done, "label")} so far.`]
        : ENDS[mode];
      const more =
        resting && action("button.primary", "Enter", () => show(state), {}, "Next round");
      const look = el(
        "a.button",
        { href: mode === "label" ? "#progress" : "#settle" },
        mode === "label" ? "See progress" : "See agreement",
      );
      const parts = [el("h1", {}, heading), el("p", {}, text), resting && tally(state.round)];
      return fill(
        pane,
        top,
        el("div.card.message", {}, parts, el("div.row", {}, more, look, undoButton())),
      );
    }
    const spoken = pointing || task.turns.some(({ speaker }) => speaker);
    const head = el(
      "div.caption",
      {},
      el("span.remark", {}, remark(task)),
      el("span.id", {}, task.id),
    );
    const foot = el(
      "div.foot",
      {},
      el("span.last", {}, !correcting && state.latest?.item !== task.item && lastSaved(state)),
      el("span.saving", { role: "status" }, "Saving…"),
      pointing && el("span.keys", {}, key("↑"), key("↓"), "antecedent"),
      !pointing && toggle("context", ",", "context", connected, `context ${identity}`),
      mode === "label" && !correcting && toggle("suggestions", ".", "suggestions"),
      toggle("guidelines", "g", "guidelines"),
    );
    const card = el(`div.card.item${spoken ? ".spoken" : ""}`, {}, head, conversation(task));
    fill(pane, top, card, task.votes.length > 0 && votes(task.votes), buttons(task), foot);
    fit(pane);
    if (pointing) point(antecedent); // it may be out of view
  }

  const first = await load(item);
  if (!root.isConnected) return;
  fill(root, pane, guidelines()).className = "work";
  session.onKey = (name) => keys?.get(name);
  show(first);
}
