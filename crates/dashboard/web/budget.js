// Where the controller's API budget goes, and who waits at the release gates.

import { chart } from "./charts.js";
import { h } from "./dom.js";
import { badge, bar, code, facts, linkTo, moment, quiet, section, state, table } from "./parts.js";

const MOST_QUEUED = 200;

/** @returns {View<BudgetFrame>} */
export function budget() {
  /** @type {BudgetFrame | undefined} */
  let latest;
  return {
    title: "Budget",
    path: "/budget",
    take(frame) {
      latest = frame;
    },
    render() {
      const problem = latest?.problem && `The controller cannot be read: ${latest.problem}`;
      if (!latest?.budget)
        return [h("h1", null, "Budget"), h("p.empty.card", null, problem || "Asking the controller…")];
      const { budget, history, troubles } = latest;
      const used = budget.processes.reduce((sum, it) => sum + it.usedQps, 0);
      const warnings = [
        problem,
        !budget.leader && "This controller is a standby, and grants nothing.",
        budget.configRefused && `The config file is refused, and an older one is in force: ${budget.configRefused}`,
        budget.effectiveQps < budget.qps &&
          `Slowed to ${budget.effectiveQps.toFixed(1)} requests a second, as the API server is throttling.`,
        ...troubles,
      ].filter(Boolean);
      return [
        h("h1", null, "Budget"),
        quiet(
          `${used.toFixed(1)} of ${budget.qps} requests a second are in use, with bursts of up to ${budget.burst}.`,
        ),
        warnings.length > 0 &&
          h(
            "section.card.cause.stuck",
            { key: "warnings" },
            warnings.map((it) => h("p", null, it)),
          ),
        h(
          "div.processes",
          null,
          budget.processes.map((it) => process(it, history)),
        ),
        gates(latest.gates),
      ];
    },
  };
}

/**
 * @param {Process} it
 * @param {BudgetFrame["history"]} history
 */
function process(it, history) {
  const dots = (/** @type {"grant" | "used" | "waiting"} */ field) =>
    history.flatMap((sample) =>
      sample.processes
        .filter((own) => own.name === it.name)
        .map((own) => ({ time: Date.parse(sample.at), value: own[field] })),
    );
  const rates = [
    { style: "grant", dots: dots("grant") },
    { style: "used", dots: dots("used") },
  ];
  const lanes = it.lanes.map((lane) => [lane.lane, lane.requests, `${lane.waitedSeconds.toFixed(1)}s`, lane.waiting]);
  return section(
    it.name,
    facts([
      [
        "State",
        [
          state(it.plugin?.state ?? "ready"),
          it.plugin?.restarts ? ` after ${it.plugin.restarts} restarts` : "",
          " ",
          it.plugin?.message,
        ],
      ],
      ["Grant", it.grant && `${Number(it.grant.qps.toFixed(2))}/s, burst ${it.grant.burst}, ${it.grant.mode}`],
      ["Use", it.usageUnreported ? "not reported" : `${it.usedQps.toFixed(1)}/s`],
      ["Limited by", code(it.limitedBy)],
    ]),
    dots("used").length > 0 && [
      h("h3", null, "Requests a second ", h("span.quiet", null, "used (solid) and granted (dashed)")),
      chart(`The requests a second of ${it.name}`, rates, true),
      h("h3", null, "Requests waiting"),
      chart(`The waiting requests of ${it.name}`, [{ style: "used", dots: dots("waiting") }], true),
    ],
    table(["Lane", "Requests", "Waited", "Waiting"], lanes),
  );
}

/** @param {Gates} it */
function gates({ limits, windows, freezes, queued, problem }) {
  const outOf = (/** @type {number} */ count, /** @type {number | null} */ most) =>
    most !== null && h("span.figure", null, bar("In use", count, most), ` ${count}/${most}`);
  const line = queued.toSorted(
    (left, right) => left.message.localeCompare(right.message) || (left.place ?? 0) - (right.place ?? 0),
  );
  /** @type {[string[], Child[][]][]} */
  const tables = [
    [
      ["Limit", "Active", "Surge pods", "Waiting", "Brake"],
      limits.map((it) => [
        it.namespace ? `${it.name} in ${it.namespace}` : it.name,
        outOf(it.active, it.maxActive),
        outOf(it.surgePods, it.maxSurgePods),
        it.waiting,
        it.halted && [badge("failed", "Halted"), " ", moment(it.halted.haltedAt), " ", it.halted.aborted.join(", ")],
      ]),
    ],
    [
      ["Window", "State", "Changes"],
      windows.map((it) => [it.name, it.closed ? badge("held", "Closed") : badge("healthy", "Open"), moment(it.until)]),
    ],
    [
      ["Freeze", "Of", "Ends"],
      freezes.map((it) => [
        it.reason,
        [it.selector, ...(it.namespaces ?? [])].filter(Boolean).join(" in ") || "all",
        moment(it.until) ?? "when thawed",
      ]),
    ],
    [
      ["Queued", "Namespace", "Place", "Cause"],
      line.slice(0, MOST_QUEUED).map((it) => [linkTo(it), it.namespace, it.place, it.message]),
    ],
  ];
  const shown = tables.filter(([, rows]) => rows.length > 0).map(([headings, rows]) => table(headings, rows));
  return section(
    "Release gates",
    problem && h("p", null, badge("failed", "Problem"), " ", problem),
    shown.length > 0 ? shown : quiet("No limit, window or freeze is in force."),
    line.length > MOST_QUEUED && quiet(`And ${line.length - MOST_QUEUED} more.`),
  );
}
