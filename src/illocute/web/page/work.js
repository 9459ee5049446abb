// One item at a time: labelling, blind checking, settling, or correcting an earlier label.

import { choices, guidelines, key, play, silence, tally, ticks, turn, votes } from "./parts.js";
import { call, chip, colour, counted, el, fill, notice, number } from "./shared.js";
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
  fill(root, pane, guidelines()).className = "work";
  session.onKey = (name) => keys?.get(name);

  function show(reply, rest = false) {
    if (!root.isConnected) return;
    [state, resting] = [reply, rest];
    const before = state.task?.turns.findLast(({ back }) => back > 0);
    antecedent = state.task?.standing.antecedent ?? before?.back ?? null;
    notice(state.failure ? `items come at random, since the model failed: ${state.failure}` : "");
    draw();
    if (state.task?.standing.antecedent) point(antecedent); // it may be out of view
    if (state.task?.audio && !rest) play(state.task);
    else silence();
  }

  /** The page moves on only when the server has confirmed, and takes no other key until then. */
  async function send(path, body, then) {
    if (busy) return;
    busy = true;
    try {
      then(await call(path, { mode }, body));
    } catch (error) {
      if (error.status === 409)
        show(await load(correcting || mode === "settle" ? body.item : undefined));
      notice(`not saved: ${error.message}`);
    } finally {
      busy = false;
    }
  }

  function load(wanted) {
    return wanted === undefined ? call("next", { mode }) : call("item", { mode, item: wanted });
  }

  function answer(label) {
    const { item, standing } = state.task;
    // A label that the page does not show, such as one from another tab, is not to be replaced.
    const revision = correcting || mode === "settle" ? standing.revision : 0;
    send("answer", { item, label, antecedent, revision }, (reply) => {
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
    const { label, antecedent: back } = state.latest;
    send("undo", state.latest, (reply) => {
      reply.task.standing.antecedent = back;
      show({ ...reply, undone: label ?? "skipped" });
    });
  }

  /** A button whose key does the same. */
  function action(kind, name, onclick, properties, ...content) {
    if (onclick) keys.set(name, onclick);
    const shown = { Enter: "↵", " ": "space", Escape: "esc" }[name] ?? name;
    return el(kind, { onclick, disabled: !onclick, ...properties }, key(shown), ...content);
  }

  function toggle(name, letter, text) {
    const on = remembered(name, true);
    const flip = () => {
      remember(name, !on);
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

  function conversation({ turns, audio }) {
    const before = turns.filter(({ back }) => back > 0);
    const own = turns[before.length];
    const pick = ({ back }) => {
      const ariaSelected = back === antecedent;
      return pointing ? { back, ariaSelected, role: "option", onclick: () => point(back) } : {};
    };
    const move = (step) => () => {
      const next = before[before.findIndex(({ back }) => back === antecedent) + step];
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
          before.map((one) => turn(one, "near", pick(one))),
        ),
      ),
      el(
        "div.focus",
        { ariaLive: "polite" },
        turn(own, own.text.length > 160 ? "own.long" : "own"),
        listen,
      ),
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
    const leave = correcting
      ? action("button.extra", "Escape", () => (location.hash = "#list"), {}, "back")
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
    if (state.undone) return `Undone: ${title(state.undone)}`;
    if (mode === "check") return "Blind check: earlier labels are hidden";
    if (mode === "settle") return "Your answer decides";
    if (task.random) return "A random draw, to measure progress";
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
    const { task, latest } = state;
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
      el("span.last", {}, latest && !correcting && ["Saved ", chip(latest.label)]),
      pointing && el("span.keys", {}, key("↑"), key("↓"), "antecedent"),
      !pointing && toggle("context", ",", "context"),
      mode === "label" && !correcting && toggle("suggestions", ".", "suggestions"),
      toggle("guidelines", "g", "guidelines"),
    );
    const card = el(`div.card.item${spoken ? ".spoken" : ""}`, {}, head, conversation(task));
    fill(pane, top, card, task.votes.length > 0 && votes(task.votes), buttons(task), foot);
  }

  show(await load(item));
}
