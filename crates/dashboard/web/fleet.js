// Every Rollout that the viewer may see, with those that need a person on top.

import { confirm, LABELS } from "./actions.js";
import { h, redraw, typed } from "./dom.js";
import { ATTENTION, badge, bar, linkTo, moment, quiet } from "./parts.js";

const PAGE_SIZE = 100;
const RANKS = /** @type {Attention[]} */ (Object.keys(ATTENTION));
const order = (/** @type {string} */ left, /** @type {string} */ right) => (left < right ? -1 : Number(left > right));
const keyOf = (/** @type {Summary} */ row) => `${row.namespace}/${row.name}`;

/** @type {Record<string, (left: Summary, right: Summary) => number>} */
const SORTS = {
  attention: (left, right) => RANKS.indexOf(left.attention) - RANKS.indexOf(right.attention),
  name: (left, right) => order(left.name, right.name),
  namespace: () => 0,
  changed: (left, right) => order(right.since ?? "", left.since ?? ""),
};

const option = (/** @type {string} */ name) => new URLSearchParams(location.search).get(name) ?? "";

/**
 * @param {string} name
 * @param {string} value
 */
function setOption(name, value) {
  const url = new URL(location.href);
  url.searchParams.delete("page");
  if (value) url.searchParams.set(name, value);
  else url.searchParams.delete(name);
  history.replaceState(null, "", url);
  redraw();
}

/**
 * @param {Session} session
 * @returns {View<FleetFrame>}
 */
export function fleet(session) {
  /** @type {Map<string, Summary & {text: string}>} */
  const rows = new Map();
  /** @type {Set<string>} */
  const selected = new Set();
  let last = { isWhole: false, seesAll: true };

  /**
   * @param {Summary[]} some
   * @param {boolean} isOn
   */
  function select(some, isOn) {
    for (const key of some.map(keyOf)) selected[isOn ? "add" : "delete"](key);
    redraw();
  }

  /**
   * @param {Summary[]} some
   * @param {string} label
   */
  function checkbox(some, label) {
    const checked = some.every((it) => selected.has(keyOf(it)));
    return h("input", { type: "checkbox", "aria-label": label, checked, input: () => select(some, !checked) });
  }

  /** @param {Summary[]} chosen */
  function bulk(chosen) {
    const buttons = ["promote", "abort"].map((action) => {
      const targets = chosen.flatMap((rollout) =>
        rollout.offers.filter((it) => it.action === action).map((offer) => ({ rollout, offer })),
      );
      const click = () =>
        confirm(targets, { skipped: chosen.length - targets.length, done: () => select(chosen, false) });
      return h("button", { click, disabled: targets.length === 0 }, `${LABELS[action]} ${targets.length || ""}`);
    });
    return h("div.buttons", null, chosen.length > 0 && h("span.quiet", null, `${chosen.length} selected`), buttons);
  }

  /** @param {Summary} it */
  function row(it) {
    return h(
      "tr",
      { key: keyOf(it) },
      session.allowsActions && h("td.pick", null, checkbox([it], `Select ${keyOf(it)}`)),
      h("td.status", null, badge(it.attention)),
      h("th.name", { scope: "row" }, linkTo(it), h("div.quiet", null, it.namespace)),
      h("td.figure", { "data-label": "Step" }, it.attention !== "healthy" && it.step),
      h(
        "td.figure",
        { "data-label": "Weight" },
        it.weight !== null && [bar("Weight", it.weight, 100), ` ${it.weight}%`],
      ),
      h("td.figure", { "data-label": "Pods" }, `${it.available}/${it.replicas}`),
      h(
        "td.images",
        null,
        it.images.map((image) => h("code", null, image)),
      ),
      h("td.cause", { title: it.cause }, h("span", null, it.cause)),
      h("td.figure.quiet", null, moment(it.since)),
    );
  }

  /** @param {Summary[]} shown */
  function list(shown) {
    const pages = Math.ceil(shown.length / PAGE_SIZE);
    const page = Math.min(pages, Math.max(1, Math.floor(Number(option("page"))) || 1));
    const some = shown.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
    const headings = ["Status", "Rollout", "Step", "Weight", "Pods", "Images", "Cause", "Changed"];
    const pick = session.allowsActions && h("th.pick", null, checkbox(some, "Select all on this page"));
    const head = h(
      "thead",
      null,
      h(
        "tr",
        null,
        pick,
        headings.map((it) => h("th", { scope: "col" }, it)),
      ),
    );
    const turn = (/** @type {string} */ label, /** @type {number} */ to) =>
      h("button", { disabled: to < 1 || to > pages, click: () => setOption("page", String(to)) }, label);
    return [
      h("table.fleet.card", null, head, h("tbody", null, some.map(row))),
      pages > 1 &&
        h(
          "nav.buttons",
          { "aria-label": "Pages" },
          turn("Previous", page - 1),
          `Page ${page} of ${pages}`,
          turn("Next", page + 1),
        ),
    ];
  }

  function emptiness() {
    if (!last.isWhole) return "Reading the cluster…";
    if (rows.size > 0) return "No Rollout matches.";
    if (!last.seesAll) return "There is no Rollout in a namespace where you may list them.";
    return session.namespace ? `The namespace ${session.namespace} has no Rollouts.` : "The cluster has no Rollouts.";
  }

  return {
    title: "Fleet",
    path: "/rollouts",
    take(frame, isFirst) {
      if (isFirst) rows.clear();
      for (const key of frame.removed) rows.delete(key);
      for (const it of frame.rollouts) {
        const labels = Object.entries(it.labels).map(([key, value]) => `${key}=${value}`);
        rows.set(keyOf(it), { ...it, text: [keyOf(it), it.cause, ...it.images, ...labels].join(" ").toLowerCase() });
      }
      last = frame;
    },
    render() {
      const [namespace, sort] = [
        option("namespace"),
        Object.hasOwn(SORTS, option("sort")) ? option("sort") : "attention",
      ];
      const [words, wanted] = [option("q").toLowerCase().split(/\s+/), option("status").split(",").filter(Boolean)];
      const all = [...rows.values()];
      const found = all.filter(
        (it) => (!namespace || it.namespace === namespace) && words.every((word) => it.text.includes(word)),
      );
      const shown = found.filter((it) => wanted.length === 0 || wanted.includes(it.attention));
      shown.sort(
        (left, right) =>
          SORTS[sort]?.(left, right) || order(left.namespace, right.namespace) || order(left.name, right.name),
      );

      const chips = RANKS.map((rank) => {
        const isOn = wanted.includes(rank);
        const click = () =>
          setOption("status", (isOn ? wanted.filter((it) => it !== rank) : [...wanted, rank]).join(","));
        const count = found.filter((it) => it.attention === rank).length;
        return h("button.chip", { click, "aria-pressed": String(isOn) }, h("b", null, count), badge(rank));
      });
      const namespaces = [...new Set([...all.map((it) => it.namespace), namespace].filter(Boolean))].sort();
      const bound = (/** @type {string} */ name, value = option(name)) => ({
        name,
        value,
        input: (/** @type {Event} */ event) => setOption(name, typed(event)),
      });
      const tools = [
        h("input", {
          ...bound("q"),
          type: "search",
          placeholder: "Name, image, label or cause",
          "aria-label": "Search",
        }),
        h(
          "select",
          { ...bound("namespace"), "aria-label": "Namespace" },
          h("option", { value: "" }, "All namespaces"),
          namespaces.map((it) => h("option", { value: it }, it)),
        ),
        h(
          "select",
          { ...bound("sort", sort), "aria-label": "Order" },
          Object.keys(SORTS).map((it) => h("option", { value: it }, `By ${it === "changed" ? "last change" : it}`)),
        ),
        // Only what the filters show is acted on, so that nothing is aborted unseen.
        session.allowsActions && bulk(shown.filter((it) => selected.has(keyOf(it)))),
      ];
      return [
        h("h1.hidden", null, "Fleet"),
        h("div.chips", { key: "chips", role: "group", "aria-label": "Filter by status" }, chips),
        h("div.tools", { key: "tools" }, tools),
        shown.length > 0 ? list(shown) : h("p.empty.card", null, emptiness()),
        shown.length > 0 && !last.isWhole && quiet("More are on their way…"),
      ];
    },
  };
}
