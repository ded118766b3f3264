// Asks before each action, says what it will do, and sends it with the position that the viewer saw.

import { request } from "./api.js";
import { h, show, typed } from "./dom.js";
import { addressOf, badge } from "./parts.js";

/** @type {Record<string, string>} */
export const LABELS = {
  promote: "Promote",
  promoteFull: "Promote fully",
  pause: "Pause",
  abort: "Abort",
  retry: "Retry",
  restart: "Restart",
  setImage: "Set image",
  rollBack: "Roll back",
};

const dialog = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));

/** @typedef {{rollout: Summary, offer: Offer, outcome?: Child}} Target */

/**
 * @param {Target[]} targets All have the same action.
 * @param {{revision?: number | null, containers?: Detail["containers"], skipped?: number, done?: () => void}} options
 */
export function confirm(targets, { revision, containers, skipped, done } = {}) {
  const action = targets[0]?.offer.action ?? "";
  const label = LABELS[action] ?? action;
  let container = containers?.[0];
  let image = container?.image;
  let stage = "asking";

  async function send() {
    stage = "sending";
    let failures = 0;
    for (const target of targets) {
      if (!dialog.open) return;
      draw();
      const body = { action, position: target.rollout.position, revision, container: container?.name, image };
      try {
        await request(`/rollouts/${addressOf(target.rollout)}`, { body });
        target.outcome = badge("healthy", "Done");
      } catch (error) {
        failures += 1;
        target.outcome = h(
          "span",
          { role: "alert" },
          badge("failed", "Not done"),
          " ",
          /** @type {Error} */ (error).message,
        );
      }
    }
    stage = "ended";
    done?.();
    if (failures > 0) draw();
    else dialog.close();
  }

  function fields() {
    const choose = (/** @type {Event} */ event) => {
      container = containers?.find((it) => it.name === typed(event));
      image = container?.image;
      draw();
    };
    const type = (/** @type {Event} */ event) => {
      image = typed(event);
    };
    const options = containers?.map((it) => h("option", null, it.name));
    return [
      h("label", null, "Container", h("select", { value: container?.name, input: choose }, options)),
      h("label", null, "Image", h("input", { value: image, input: type, required: true, spellcheck: "false" })),
    ];
  }

  function draw() {
    const whom = targets.length === 1 ? targets[0]?.rollout.name : `${targets.length} Rollouts`;
    const item = (/** @type {Target} */ { rollout, offer, outcome }) =>
      h("li", null, h("b", null, `${rollout.namespace}/${rollout.name}`), h("div", null, outcome ?? offer.effect));
    const close = { type: "button", key: "close", autofocus: true, click: () => dialog.close() };
    const buttons = [
      h("button", close, stage === "ended" ? "Close" : "Cancel"),
      stage !== "ended" && h("button.primary", { key: "send", disabled: stage === "sending" }, label),
    ];
    const form = [
      h("h2", { id: "dialog-title" }, `${label} ${whom}?`),
      h("ul", null, targets.map(item)),
      skipped ? h("p.quiet", null, `This does not apply to the other ${skipped} that you selected.`) : null,
      containers && stage === "asking" && fields(),
      h("div.buttons", null, buttons),
    ];
    show(dialog, h("form", { submit: send }, form));
  }

  dialog.replaceChildren();
  draw();
  dialog.showModal();
}
