// Small pieces that the screens share.

import { root } from "./api.js";
import { h } from "./dom.js";

/** Each has a sign and a word, so that none is told by its colour alone. */
export const ATTENTION = /** @type {const} */ ({
  failed: ["✕", "Failed"],
  stuck: ["!", "Stuck"],
  paused: ["‖", "Paused"],
  moving: ["▸", "Moving"],
  held: ["◷", "Held"],
  healthy: ["✓", "Healthy"],
});

/** @type {Record<string, Attention>} */
const TONES = {
  Successful: "healthy",
  Ready: "healthy",
  ready: "healthy",
  Running: "moving",
  Pending: "moving",
  Progressing: "moving",
  NotReady: "moving",
  ContainerCreating: "moving",
  starting: "moving",
  Terminating: "held",
  Inconclusive: "stuck",
};

/**
 * @param {Attention} tone
 * @param {string} word
 */
export const badge = (tone, word = ATTENTION[tone][1]) =>
  h(`span.badge.${tone}`, null, h("span", { "aria-hidden": "true" }, ATTENTION[tone][0]), " ", word);

/** @param {string} phase Of a run, a measurement, a pod or a plugin. */
export const toneOf = (phase) => (Object.hasOwn(TONES, phase) && TONES[phase]) || "failed";

/** @param {string} phase */
export const state = (phase) => badge(toneOf(phase || "Pending"), phase || "Pending");

/** @param {{namespace: string, name: string}} rollout */
export const addressOf = ({ namespace, name }) => `${encodeURIComponent(namespace)}/${encodeURIComponent(name)}`;

/** @param {{namespace: string, name: string}} rollout */
export const linkTo = (rollout) => h("a", { href: `${root}/rollout/${addressOf(rollout)}` }, rollout.name);

/** @param {number} milliseconds */
export function span(milliseconds) {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  if (seconds < 86_400) return `${Math.floor(seconds / 3600)}h ${Math.floor(seconds / 60) % 60}m`;
  return `${Math.floor(seconds / 86_400)}d ${Math.floor(seconds / 3600) % 24}h`;
}

/** @param {string | null | undefined} time */
export function moment(time) {
  if (!time) return null;
  const ahead = Date.parse(time) - Date.now();
  const words = ahead > 0 ? `in ${span(ahead)}` : `${span(-ahead)} ago`;
  return h("time", { datetime: time, title: new Date(time).toLocaleString() }, words);
}

/**
 * @param {string} title
 * @param {Child[]} content
 */
export const section = (title, ...content) => h("section.card", { key: title }, h("h2", null, title), content);

/** @param {Child[]} words */
export const quiet = (...words) => h("p.quiet", null, words);

/**
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
  const head = h(
    "tr",
    null,
    headings.map((heading) => h("th", { scope: "col" }, heading)),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      null,
      cells.map((cell) => h("td", null, cell)),
    ),
  );
  return h("div.scrolls", { tabindex: 0 }, h("table", null, h("thead", null, head), h("tbody", null, body)));
}

/** @param {[string, Child][]} pairs Those with no value are left out. */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value);
  return h(
    "dl",
    null,
    known.map(([label, value]) => [h("dt", null, label), h("dd", null, value)]),
  );
}

/** @param {string | undefined} text */
export const code = (text) => text && h("code", null, text);

/**
 * @param {string} label
 * @param {number} value
 * @param {number} max
 */
export const bar = (label, value, max) => h("progress", { "aria-label": label, value, max: Math.max(max, 1) });
