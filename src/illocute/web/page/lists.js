// Lists: one's own labels, to search and correct, and the disagreements, to settle.

import { key, lastSaved, undoneText, votes } from "./parts.js";
import { bars, call, chip, counted, decimal, el, figure, fill, notice, number } from "./shared.js";
import { said, session, title } from "./shared.js";

/** Kept while a label is corrected, so that the list comes back as it was. */
const filter = { search: "", label: "" };
let place = null;

/** A list that fetches a page at a time. Replies to earlier searches are dropped. */
function paged(path, query, row, empty) {
  const [list, more] = [el("div.list"), el("button.more", { hidden: true }, "Show more")];
  let asked = 0;
  async function load(offset = 0) {
    const mine = ++asked;
    const page = await call(path, { ...query, offset });
    if (mine !== asked) return null;
    if (!offset) fill(list, !page.total && el("p.empty", {}, empty));
    list.append(...page.rows.map(row));
    more.hidden = list.children.length >= page.total;
    return page;
  }
  more.onclick = () => load(list.children.length);
  return { nodes: [list, more], load };
}

export async function ownLabels(root) {
  const row = ({ item, mode, id, text, label, antecedent }) => {
    const href = `#list/${item}/${mode}`;
    const onclick = () => (place = { href, top: scrollY, rows: nodes[0].children.length });
    const earlier =
      antecedent && el("small", {}, `${antecedent.back} back: `, said("span", antecedent.text));
    return el(
      "a.entry",
      { href, onclick },
      el("span.text", {}, said("span", text || id), earlier),
      el("span.vote", {}, mode === "check" && "check", chip(label)),
    );
  };
  const { nodes, load } = paged("labels", filter, row, "No labels here.");
  const last = el("div.row.foot.undoable");
  const total = el("span.count");
  const search = el("input", {
    type: "search",
    placeholder: "Search",
    value: filter.search,
  });
  const options = [
    ["", "All labels"],
    ...session.project.choices.map((x) => [x, title(x)]),
    ["-", "skipped"],
  ];
  const option = ([value, text]) => el("option", { value, selected: value === filter.label }, text);
  const label = el("select", { ariaLabel: "Label" }, options.map(option));
  let undo = null;

  /** Fetch the list again, as far as these rows. */
  async function refresh(rows = 0) {
    Object.assign(filter, { search: search.value, label: label.value });
    let page = await load();
    while (page && !nodes[1].hidden && nodes[0].children.length < rows) {
      page = await load(nodes[0].children.length);
    }
    if (!page) return;
    total.textContent = counted(page.total, "item");
    undo = page.latest && (() => takeBack(page.latest));
    const button = el("button.quiet", { onclick: undo }, key("z"), "undo");
    fill(last, undo && [el("span.last", {}, lastSaved(page)), button]);
  }

  async function takeBack(latest) {
    const [top, { undone }] = [scrollY, await call("undo", {}, latest)];
    await refresh(nodes[0].children.length);
    scrollTo(0, top);
    notice(undoneText(undone), "remark");
  }

  search.oninput = label.onchange = () => refresh();
  await refresh(place?.rows);
  if (!root.isConnected) return;
  const head = el("div.row.filter", {}, search, label, total);
  fill(root, head, el("div.card.flush", {}, nodes), last).className = "sheet";
  session.onKey = (name) => name === "z" && undo;
  scrollTo(0, place?.top ?? 0);
  root.querySelector(`a[href="${place?.href}"]`)?.focus({ preventScroll: true });
  place = null;
}

function agreement(found) {
  if (!found) {
    const advice =
      "Nothing has been labelled twice yet. Label a sample again under Check, or ask someone else to.";
    return el("section.card", {}, el("h2", {}, "Agreement"), el("p", {}, advice));
  }
  const spread = (name, text) => {
    const span = found.intervals[name];
    return (
      found[name] !== null &&
      figure(decimal(found[name]), span ? `${text} (${span.map(decimal).join(" to ")})` : text)
    );
  };
  // A kappa counts only the items that everybody has labelled, which may be a handful.
  const whose = found.measure === "cohen" ? "Cohen's" : "Fleiss'";
  const pair = ({ first, second, kappa, count }) =>
    el("p", {}, `${first} and ${second}: kappa ${decimal(kappa)} on ${counted(count, "item")}`);
  return el(
    "section.card",
    {},
    el("h2", {}, "Agreement"),
    el(
      "div.figures",
      {},
      found.complete === found.count && spread("kappa", `${whose} kappa`),
      spread("alpha", "Krippendorff's alpha"),
      figure(`${Math.round(100 * found.observed)}%`, `alike, on ${counted(found.count, "item")}`),
    ),
    bars(Object.entries(found.per_label), decimal, 1),
    el("div.pairs", {}, found.pairs.map(pair)),
  );
}

export async function settling(root) {
  const row = ({ item, text, votes: given, settled }) =>
    el(
      `a.entry.dispute${settled ? ".settled" : ""}`,
      { href: `#settle/${item}` },
      said("span.text", text || "(no text)"),
      votes([...given, ...(settled ? [{ labeller: "settled as", ...settled }] : [])]),
    );
  const { nodes, load } = paged("disputes", {}, row, "No disagreements.");
  const [found, page] = await Promise.all([call("agreement"), load()]);
  const start =
    page.open > 0 &&
    el("a.button.primary", { href: `#settle/${page.rows[0].item}` }, "Settle them");
  const heading = el("h2", {}, `Disagreements: ${number(page.open)} open of ${number(page.total)}`);
  const list = found && [
    el("div.row.heading", {}, heading, start),
    el("div.card.flush", {}, nodes),
  ];
  fill(root, agreement(found), list).className = "sheet";
}
