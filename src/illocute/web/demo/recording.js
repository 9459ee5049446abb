// Recording from the microphone, and drawing a recording's pitch.

import { shape } from "./shared.js";

const GAP_SECONDS = 0.04;

/** Start recording. `file` resolves when `stop` is called, or a second before the limit. */
export async function record(seconds) {
  if (!navigator.mediaDevices) {
    throw new Error("a browser records only on localhost or over HTTPS; choose a recording instead");
  }
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch(() => {
    throw new Error("there is no microphone, or the browser was not allowed to use it");
  });
  const [recorder, pieces] = [new MediaRecorder(stream), []];
  const timer = setTimeout(() => recorder.stop(), (seconds - 1) * 1000);
  recorder.ondataavailable = ({ data }) => pieces.push(data);
  const file = new Promise((resolve) => {
    recorder.onstop = () => {
      clearTimeout(timer);
      for (const track of stream.getTracks()) track.stop();
      resolve(new File(pieces, "Your recording", { type: pieces[0]?.type }));
    };
  });
  recorder.start();
  return { file, stop: () => recorder.stop() };
}

export function pitchChart({ seconds, times, semitones }, width) {
  const [height, left, top, bottom] = [200, 34, 28, 22];
  const reach = 6 * Math.ceil(Math.max(1, ...semitones.map(Math.abs)) / 6);
  const x = (time) => left + (time / seconds) * (width - left - 16);
  const y = (tone) => top + ((reach - tone) / (2 * reach)) * (height - top - bottom);
  const runs = [];
  times.forEach((time, at) => {
    if (!at || time - times[at - 1] > GAP_SECONDS) runs.push([]);
    runs.at(-1).push(`${x(time)},${y(semitones[at])}`);
  });
  const level = (tone) => [
    shape("line", { x1: left, x2: width, y1: y(tone), y2: y(tone) }),
    shape("text", { x: left - 8, y: y(tone) + 4, "text-anchor": "end" }, `${tone > 0 ? "+" : ""}${tone}`),
  ];
  const step = [0.25, 0.5, 1, 2, 5, 10].find((size) => seconds / size <= 8) ?? 20;
  const tick = (_, at) =>
    shape("text", { x: x(at * step), y: height - 3, "text-anchor": "middle" }, `${at * step} s`);
  const caption = "Pitch, in semitones from the speaker's usual";
  return shape(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": caption },
    shape("text", { x: 0, y: 12 }, caption),
    [-1, -0.5, 0, 0.5, 1].flatMap((share) => level(share * reach)),
    Array.from({ length: Math.floor(seconds / step) + 1 }, tick),
    runs.map((points) => shape("polyline", { points: points.join(" ") })),
  );
}
