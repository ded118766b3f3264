// Line charts over time, as SVG.

import { h } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [420, 130, 46, 12, 12, 22];

/** @typedef {{time: number, value: number | null, sign?: string, tone?: string, title?: string}} Dot */

const figure = (/** @type {number} */ value) => String(Number(value.toPrecision(3)));
const clock = (/** @type {number} */ time) => new Date(time).toLocaleTimeString([], { hour12: false });

/**
 * A dot with a sign is marked by it. One with no value lies on the axis.
 * @param {string} label
 * @param {{style: string, dots: Dot[]}[]} lines
 * @param {boolean} fromZero
 */
export function chart(label, lines, fromZero) {
  const dots = lines.flatMap((line) => line.dots);
  const times = dots.map((dot) => dot.time);
  const values = dots.flatMap((dot) => dot.value ?? []);
  const [first, last] = [Math.min(...times), Math.max(...times)];
  let [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 1];
  if (fromZero || low === high) [low, high] = [Math.min(0, low), Math.max(0, high)];
  if (low === high) high = 1;
  const x = (/** @type {number} */ time) =>
    LEFT + 10 + (WIDTH - LEFT - RIGHT - 10) * (last > first ? (time - first) / (last - first) : 0.5);
  const y = (/** @type {number} */ value) => TOP + ((HEIGHT - TOP - BOTTOM - 8) * (high - value)) / (high - low);

  const axes = [low, high].map((value) => [
    h("line.grid", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(value), y2: y(value) }),
    values.length > 0 && h("text.tick", { x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" }, figure(value)),
  ]);
  const paths = lines.map(({ style, dots }) => {
    const points = dots.flatMap((dot) =>
      dot.value === null ? [] : `${x(dot.time).toFixed(1)} ${y(dot.value).toFixed(1)}`,
    );
    return points.length > 1 && h(`path.${style}`, { d: `M${points.join("L")}` });
  });
  const mark = (/** @type {Dot} */ dot) => {
    const transform = `translate(${x(dot.time)} ${y(dot.value ?? low)})`;
    return h(
      `g.mark.${dot.tone}`,
      { transform },
      h("title", null, dot.title),
      h("circle", { r: 7 }),
      h("text", { y: 3.5 }, dot.sign),
    );
  };
  return h(
    "svg.chart",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label },
    axes,
    paths,
    dots.filter((dot) => dot.sign).map(mark),
    h("text.tick", { x: LEFT, y: HEIGHT - 3 }, clock(first)),
    last > first && h("text.tick", { x: WIDTH - RIGHT, y: HEIGHT - 3, "text-anchor": "end" }, clock(last)),
  );
}
