// What all views use: making elements, calling the server, and the look of a label.

export const session = { labeller: "", project: null, onKey: null };

/** An element. Strings among its children become text nodes, so no text is ever read as HTML. */
export function el(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("--")) node.style.setProperty(key, value);
    else node[key] = value;
  }
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter(Boolean));
  return node;
}

/** The same for SVG. */
export function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return fill(node, ...children);
}

/** Text from the corpus, with the language that chooses its font. */
export function said(name, text) {
  return el(name, { lang: session.project.scheme.language ?? "", dir: "auto" }, text);
}

export async function request(path, query = {}, body = undefined) {
  const asker = { labeller: session.labeller, project: session.project?.identity ?? "" };
  const address = `api/${path}?${new URLSearchParams({ ...asker, ...query })}`;
  const options = body && {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetched(address, options);
  if (remarksOf(response)) notice(remarksOf(response), "remark");
  return response;
}

/** A response that is no refusal. An error has the refusal's `status`, or 0 if none came. */
export async function fetched(address, options) {
  const response = await fetch(address, options).catch(() => {
    const error = new Error("the server does not answer; start it again, and then repeat this");
    throw Object.assign(error, { status: 0 });
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw Object.assign(new Error(error), { status: response.status });
}

/** What the server has to say about a file that it sends. */
export const remarksOf = (response) =>
  decodeURIComponent(response.headers.get("illocute-remarks") ?? "");

/** The properties of a link that saves the file in a response. */
export async function linkTo(response) {
  const [, encoded, plain] = /filename(?:\*=utf-8''(.*)|="(.*)")/.exec(
    response.headers.get("content-disposition"),
  );
  const href = URL.createObjectURL(await response.blob());
  return { href, download: plain ?? decodeURIComponent(encoded) };
}

export const call = async (...what) => (await request(...what)).json();

/** A message with a full stop and a capital, unless it begins with a file's name. */
export function sentence(text) {
  const first = /^\S+\.\w/.test(text) ? text : text.replace(/^./, (letter) => letter.toUpperCase());
  return /[^.”]$/.test(first) ? `${first}.` : first;
}

/** An error, or a mere "remark". No text hides it. */
export function notice(text, kind = "error") {
  const node = document.getElementById("notice");
  Object.assign(node, { textContent: sentence(text), className: kind, hidden: !text });
}

export const number = (count) => count.toLocaleString("en");
export const counted = (count, what) => `${number(count)} ${what}${count === 1 ? "" : "s"}`;
export const decimal = (figure) => (figure === null ? "undefined" : figure.toFixed(2));
export const title = (label) => label.replaceAll("_", " ");

/** Numbers next to each other get hues far apart; Other and Unsure, at -1, are grey. */
export const hue = (at) => ({ "--hue": (250 + at * 137.5) % 360, "--chroma": at < 0 ? 0 : 1 });

export function colour(label) {
  return hue(session.project.scheme.labels.findIndex(({ name }) => name === label));
}

export const chip = (label) => el("span.chip", colour(label), label ? title(label) : "skipped");

export function figure(value, caption) {
  return el("div.figure", {}, el("strong", {}, value), el("span", {}, caption));
}

/** A bar for each pair of a label and a number. */
export function bars(pairs, written = number, most = Math.max(1, ...pairs.map(([, n]) => n))) {
  const row = ([label, n]) => [
    el("span", {}, title(label)),
    el("span.bar", { ...colour(label), "--share": n / most }),
    el("span.count", {}, written(n)),
  ];
  return el("div.bars", {}, pairs.flatMap(row));
}

export function remembered(name, fallback) {
  return JSON.parse(localStorage.getItem(`illocute ${name}`)) ?? fallback;
}

export function remember(name, value) {
  localStorage.setItem(`illocute ${name}`, JSON.stringify(value));
}
