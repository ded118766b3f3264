// One Rollout: why it stands where it does, and all that belongs to it.

import { confirm, LABELS } from "./actions.js";
import { experiments, runs, terms } from "./analysis.js";
import { root } from "./api.js";
import { h } from "./dom.js";
import { addressOf, badge, bar, code, facts, moment, quiet, section, span, state, table } from "./parts.js";

/** @type {Record<string, string>} */
const MARKS = { "+": "added", "-": "removed", "@": "quiet" };
/** @type {Record<string, string>} */
const STEP_SIGNS = { done: "✓", current: "▸", ahead: "○" };

/**
 * @param {string} namespace
 * @param {string} name
 * @returns {View<Detail>}
 */
export function rollout(namespace, name) {
  /** @type {Detail | undefined} */
  let latest;
  return {
    title: name,
    path: `/rollouts/${addressOf({ namespace, name })}`,
    take(frame) {
      latest = frame;
    },
    render: () => (latest ? page(latest) : h("p.empty.card", null, "Reading the Rollout…")),
  };
}

/** @param {Detail} it */
function page(it) {
  const buttons = it.actions.map((offer) => {
    const click = () =>
      confirm([{ rollout: it, offer }], offer.action === "setImage" ? { containers: it.containers } : {});
    const isNext = offer.action === "promote" && it.attention === "paused";
    return h(
      isNext ? "button.primary" : "button",
      { key: offer.action, click, title: offer.effect },
      LABELS[offer.action],
    );
  });
  const back = h("a", { href: `${root}/?namespace=${encodeURIComponent(it.namespace)}` }, it.namespace);
  const heading = h(
    "div",
    null,
    h("h1", null, it.name, " ", badge(it.attention)),
    quiet(back, ` · ${it.strategy} · ${it.available}/${it.replicas} pods available`),
  );
  return [
    h(
      "div.heading",
      { key: "heading" },
      heading,
      it.maySteer ? h("div.buttons", null, buttons) : quiet("You may look, but not steer."),
    ),
    cause(it),
    h(
      "div.columns",
      { key: "columns" },
      h("div", null, steps(it), traffic(it), runs(it.runs), experiments(it.experiments), revisions(it)),
      h("div", null, pods(it), timeline(it), notifications(it)),
    ),
  ];
}

/** @param {Detail} it */
function cause({ attention, cause, explanation: { analysis, pods, waiting, deadline, unread } }) {
  const metrics = analysis.flatMap((run) =>
    run.metrics.map((metric) => {
      const last = metric.measurements.findLast((reading) => reading.phase !== "Successful" && reading.value);
      const values = metric.measurements.map((reading) =>
        reading.value ? `${reading.value} (${reading.phase})` : reading.phase,
      );
      return [
        h("h3", null, `The metric ${metric.name} `, last && ["measured ", code(last.value), " "], state(metric.phase)),
        facts([
          ...terms(metric),
          ["Latest", values.join(", ")],
          ["Error", metric.error],
          ["Delayed", metric.delay],
          ["Run", run.run],
        ]),
      ];
    }),
  );
  const faults = pods.map((it) => [
    h(
      "h3",
      null,
      `${it.reason}: `,
      it.pod ? `pod ${it.pod}` : `ReplicaSet ${it.replicaSet}`,
      it.count > 1 && `, and ${it.count - 1} more`,
    ),
    facts([
      ["Message", it.message],
      ["Last exit", it.lastExit && `code ${it.lastExit.code} ${it.lastExit.reason}`],
      ["See", code(it.command)],
    ]),
  ]);
  const outcome = deadline?.aborts ? "it is aborted" : "it turns Degraded";
  const about = facts([
    ["Since", moment(waiting?.since)],
    ["Deadline", deadline && ["without progress, ", outcome, " ", moment(deadline.at), " at the earliest"]],
    ["To go on", attention !== "moving" && waiting?.remedy],
    ["Not shown", unread.join("; ")],
  ]);
  // Pods that are only starting are no news while an update moves.
  const details = [metrics, attention !== "moving" && faults];
  const isCalm = attention === "healthy" && unread.length === 0;
  return (
    !isCalm &&
    h(`section.card.cause.${attention}`, { key: "cause", "aria-label": "Cause" }, details, h("p", null, cause), about)
  );
}

/** @param {Detail} it */
function steps({ steps, explanation }) {
  const until = explanation.waiting?.until;
  const items = steps.map((step) => {
    const isCurrent = step.state === "current";
    return h(
      `li.${step.state}`,
      { "aria-current": isCurrent && "step" },
      h("span", { role: "img", "aria-label": step.state }, STEP_SIGNS[step.state]),
      h(
        "span",
        null,
        step.description,
        isCurrent && until && h("b", null, ` · ${span(Date.parse(until) - Date.now())} left`),
      ),
      h("span.quiet", null, `${step.weight}%`),
    );
  });
  return section("Steps", h("ol.steps", null, items));
}

/** @param {Revision} it */
const nameOf = (it) => [
  h("b", null, `Revision ${it.revision ?? "?"}`),
  " ",
  it.roles.map((role) => h("span.role", null, role)),
];

/** @param {Detail} it */
function traffic({ revisions }) {
  const rows = revisions
    .filter((it) => it.replicas > 0 || it.traffic > 0)
    .map((it) => [
      [
        nameOf(it),
        h("div.quiet", null, it.images.join(", "), it.scalesDownAt && [" · scales down ", moment(it.scalesDownAt)]),
      ],
      h("span.figure", null, bar("Traffic", it.traffic, 100), ` ${it.traffic}%`),
      [
        h("span.figure", null, bar("Ready pods", it.ready, it.replicas), ` ${it.ready}/${it.replicas} `),
        it.traffic > 0 && it.ready === 0 && badge("failed", "No ready pod"),
      ],
    ]);
  return section(
    "Traffic",
    rows.length > 0 ? table(["Revision", "Traffic", "Ready pods"], rows) : quiet("No revision has pods."),
  );
}

/** @param {Detail} detail */
function revisions(detail) {
  const entries = detail.revisions.map((it, index) => {
    const { rollBack, revision, changes } = it;
    const lines = changes?.map(({ mark, text }) =>
      h(`div.${MARKS[mark] ?? "same"}`, null, mark === "@" ? text : `${mark} ${text}`),
    );
    return h(
      "details.entry",
      { key: it.replicaSet, open: index === 0 },
      h("summary", null, nameOf(it), " ", it.images.map(code), " ", h("span.quiet", null, moment(it.created))),
      it.changeCause && quiet(it.changeCause),
      lines?.length
        ? h("pre.diff", { tabindex: 0, "aria-label": "Changes from the revision before" }, lines)
        : quiet(lines ? "Its template is that of the revision before." : "No earlier revision is kept."),
      rollBack &&
        detail.maySteer &&
        h(
          "button",
          { click: () => confirm([{ rollout: detail, offer: rollBack }], { revision }) },
          `Roll back to revision ${revision}`,
        ),
    );
  });
  return entries.length > 0 && section("Revisions", entries);
}

/** @param {Detail} it */
function pods({ revisions }) {
  const groups = revisions
    .filter((it) => it.pods.length > 0)
    .map((it) => {
      const rows = it.pods.map((pod) => [pod.name, state(pod.state), pod.restarts, moment(pod.created)]);
      const summary = h("summary", null, nameOf(it), " ", h("span.quiet", null, `${it.ready}/${it.replicas} ready`));
      return h(
        "details.entry",
        { key: it.replicaSet, open: it.pods.length <= 10 },
        summary,
        table(["Pod", "State", "Restarts", "Created"], rows),
      );
    });
  return section("Pods", groups.length > 0 ? groups : quiet("None to show."));
}

/** @param {Detail} it */
function timeline({ timeline }) {
  const items = timeline.map((it) =>
    h(
      "li",
      null,
      h("span.quiet", null, moment(it.at)),
      h("span", null, it.warning && [badge("stuck", "Warning"), " "], it.message),
    ),
  );
  return section(
    "Timeline",
    items.length > 0
      ? h("ol.timeline", { tabindex: 0, "aria-label": "Timeline" }, items)
      : quiet("Nothing is on record."),
  );
}

/** @param {Detail} it */
function notifications({ notifications, controllerProblem }) {
  const rows = notifications?.map((it) => [
    moment(it.at),
    it.trigger,
    it.service,
    it.arrived ? badge("healthy", "Sent") : badge("failed"),
  ]);
  const absence = rows
    ? "The leading controller has sent none lately."
    : (controllerProblem ?? "Asking the controller…");
  return section(
    "Notifications",
    rows?.length ? table(["When", "Trigger", "Service", "Outcome"], rows) : quiet(absence),
  );
}
