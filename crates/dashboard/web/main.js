// Chooses the screen by the URL, keeps it connected, and says so when it is not.

import { auth, frames, hasToken, keepToken, Refused, request, root } from "./api.js";
import { budget } from "./budget.js";
import { h, redraw, show } from "./dom.js";
import { fleet } from "./fleet.js";
import { badge, span } from "./parts.js";
import { rollout } from "./rollout.js";

const RETRY_MS = [500, 1000, 2000, 5000];
const part = (/** @type {string} */ selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @type {Session | undefined} */
let session;
/** @type {View<any> | undefined} */
let view;
/** @type {Refused | undefined} Shown in place of the screen. */
let refusal;
/** @type {{since: number, why: string} | undefined} Why what is shown may be out of date. */
let staleness;
let hasShown = false;
let connection = new AbortController();

/** @param {Session} session */
function viewOf(session) {
  const [first, ...rest] = location.pathname.slice(root.length).split("/").filter(Boolean);
  if (first === "budget" && rest.length === 0) return budget();
  const [name, namespace = session.namespace || "default"] = rest.toReversed();
  if (first === "rollout" && name) return rollout(namespace, name);
  // Argo's dashboard lists a namespace under its name.
  if (first) history.replaceState(null, "", `${root}/?namespace=${first}`);
  return fleet(session);
}

/** @param {string | null | undefined} why */
function setStaleness(why) {
  staleness = why ? { since: staleness?.since ?? Date.now(), why } : undefined;
}

async function connect() {
  connection.abort();
  connection = new AbortController();
  const { signal } = connection;
  // A browser has only six connections to a server, so a tab that is out of sight gives its own back.
  for (let failures = 0; !signal.aborted && !document.hidden; failures += 1) {
    try {
      const known = /** @type {Session} */ (await (await request("/session", { signal })).json());
      session = known;
      view ??= viewOf(known);
      let isFirst = true;
      for await (const frame of frames(view.path, signal)) {
        view.take(frame, isFirst);
        [isFirst, hasShown, failures, refusal] = [false, true, 0, undefined];
        setStaleness(frame.outage && `The dashboard cannot read the cluster: ${frame.outage}.`);
        redraw();
      }
    } catch (error) {
      if (signal.aborted) return;
      const isFinal = error instanceof Refused && error.code < 500 && error.code !== 429;
      refusal = isFinal ? error : undefined;
      setStaleness(
        isFinal ? null : error instanceof Refused ? `${error.message}.` : "Disconnected from the dashboard's server.",
      );
      redraw();
      if (refusal?.code === 401 && auth === "token") return;
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS[Math.min(failures, RETRY_MS.length - 1)]));
  }
}

function open() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token && auth === "local") {
    keepToken(token);
    history.replaceState(null, "", location.pathname + location.search);
  }
  [view, refusal, hasShown] = [undefined, undefined, false];
  redraw();
  connect();
}

/** @param {string | null} token */
function signIn(token) {
  keepToken(token);
  session = undefined;
  open();
}

/** @param {Refused} refused */
function refusalPage({ code, message }) {
  const wasDeleted = code === 404 && hasShown;
  const titles = /** @type {Record<number, string>} */ ({
    401: "Not signed in",
    403: "Forbidden",
    404: wasDeleted ? "Deleted" : "Not found",
  });
  const submit = () => signIn(/** @type {HTMLInputElement} */ (part("#token")).value);
  const field = h(
    "label",
    null,
    "Token",
    h("input", { id: "token", type: "password", required: true, autocomplete: "off" }),
  );
  return h(
    "section.card.empty",
    null,
    h("h1", null, titles[code] ?? "This cannot be shown"),
    h("p", null, wasDeleted ? "This Rollout has been deleted. It shows again if it comes back." : message),
    code === 401 && auth === "token" && h("form", { submit }, field, h("button.primary", null, "Sign in")),
  );
}

function draw() {
  const link = (/** @type {string} */ title, /** @type {string} */ path) =>
    h("a", { href: root + path, "aria-current": view?.title === title && "page" }, title);
  const who = session && [session.user, !session.allowsActions && "read-only"].filter(Boolean).join(" · ");
  document.title = view ? `${view.title} · Rollweir` : "Rollweir";
  show(part("header"), [
    h("b.brand", null, h("img", { src: `${root}/assets/icon.svg`, alt: "", width: 22, height: 22 }), "Rollweir"),
    h("nav", { "aria-label": "Screens" }, link("Fleet", "/"), link("Budget", "/budget")),
    h("span.quiet.who", null, who),
    auth === "token" && hasToken() && session && h("button", { click: () => signIn(null) }, "Sign out"),
  ]);
  const age = staleness && h("span", { "aria-hidden": "true" }, ` (for ${span(Date.now() - staleness.since)})`);
  show(
    part("#notices"),
    staleness && h("p", null, badge("failed", "Not live"), " ", staleness.why, " Trying again", age, "."),
  );
  show(part("main"), refusal ? refusalPage(refusal) : view?.render());
}

let isDue = false;
window.addEventListener("redraw", () => {
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    draw();
  });
});
document.addEventListener("click", (event) => {
  const link = event.target instanceof Element && event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.href);
  open();
  part("main").focus();
  scrollTo(0, 0);
});
window.addEventListener("popstate", open);
document.addEventListener("visibilitychange", connect);
// Ages and countdowns move even while the cluster does not.
setInterval(() => document.hidden || redraw(), 1000);
open();
