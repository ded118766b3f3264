// A Rollout's AnalysisRuns as charts, and its Experiments.

import { chart } from "./charts.js";
import { h } from "./dom.js";
import { ATTENTION, code, facts, moment, quiet, section, state, table, toneOf } from "./parts.js";

/**
 * @param {Terms} metric
 * @returns {[string, Child][]}
 */
export const terms = (metric) => [
  ["Passes if", code(metric.successCondition)],
  ["Fails if", code(metric.failureCondition)],
  ["Query", code(metric.query)],
];

/** @param {Metric} it */
function metric(it) {
  const dots = it.measurements.flatMap(({ at, number, phase, value, message }) => {
    const tone = toneOf(phase);
    return at
      ? { time: Date.parse(at), value: number, tone, sign: ATTENTION[tone][0], title: `${phase}: ${value || message}` }
      : [];
  });
  const rows = it.measurements
    .toReversed()
    .map((point) => [moment(point.at), code(point.value), state(point.phase), point.message]);
  return h(
    "div.metric",
    { key: it.name },
    h("h3", null, it.name, " ", state(it.phase), it.dryRun && " dry run"),
    dots.length > 0 &&
      chart(`The measurements of ${it.name}, which the table below lists`, [{ style: "used", dots }], false),
    facts(terms(it)),
    h(
      "details",
      null,
      h("summary", null, `Measurements (${rows.length})`),
      table(["When", "Value", "Verdict", "Message"], rows),
    ),
  );
}

/** @param {Run[]} all */
export function runs(all) {
  const run = (/** @type {Run} */ it, /** @type {number} */ index) => {
    const about = [it.purpose, it.revision && `revision ${it.revision}`].filter(Boolean).join(", ");
    const summary = h("summary", null, state(it.phase), " ", h("b", null, it.name), " ", h("span.quiet", null, about));
    const open = index === 0 || it.phase === "Running";
    return h(
      "details.entry",
      { key: it.name, open },
      summary,
      it.message && quiet(it.message),
      h("div.metrics", null, it.metrics.map(metric)),
    );
  };
  return all.length > 0 && section("Analysis", all.map(run));
}

/** @param {Detail["experiments"]} all */
export function experiments(all) {
  const entries = all.map((it, index) => {
    const summary = h(
      "summary",
      null,
      state(it.phase),
      " ",
      h("b", null, it.name),
      " ",
      h("span.quiet", null, moment(it.created)),
    );
    const rows = it.templates.map((template) => [
      template.name,
      state(template.status),
      `${template.readyReplicas}/${template.replicas}`,
    ]);
    return h(
      "details.entry",
      { key: it.name, open: index === 0 },
      summary,
      it.message && quiet(it.message),
      table(["Template", "State", "Pods"], rows),
    );
  });
  return all.length > 0 && section("Experiments", entries);
}
