// Buttons, forms and dialogs that do something, and say so when it fails.

import { h } from "../lib/dom.js";
import { refresh } from "../lib/navigation.js";

export function openDialog(title, content, attributes) {
  const close = h("button.quiet", { type: "button", "aria-label": "Close", onclick: () => dialog.close() }, "✕");
  const top = h("div.heading", null, h("h2", null, title), close);
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove(), ...attributes }, top, content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Ask the user, and resolve with the chosen label or null. The last label is the main one. */
export function choose(title, content, labels, dismissal = "Cancel") {
  return new Promise((resolve) => {
    const option = (label) =>
      h("button", { class: label === labels.at(-1) && "primary", onclick: () => dialog.close(label) }, label);
    const dialog = openDialog(title, [content, h("div.row", null, [dismissal, ...labels].map(option))]);
    dialog.addEventListener("close", () => resolve(labels.includes(dialog.returnValue) ? dialog.returnValue : null));
  });
}

/** Do a control's work, ignoring presses meanwhile. Disabling it would drop the focus. */
export async function runAction(control, work) {
  if (control.ariaDisabled === "true") return;
  control.ariaDisabled = "true";
  try {
    await work();
  } catch (error) {
    if (error.status === 401) refresh();
    else if (error.name !== "AbortError") choose("That did not work", h("p", null, error.message), [], "OK");
  } finally {
    control.ariaDisabled = null;
  }
}

export function action(label, work, attributes) {
  const button = h("button", { type: "button", onclick: () => runAction(button, work), ...attributes }, label);
  return button;
}

export const removeButton = (what, remove) => action("✕", remove, { class: "quiet", "aria-label": `Remove ${what}` });

/** Make a form whose `work` is given the values of the named controls. */
export function form(label, controls, work) {
  const submit = h("button.primary", null, label);
  const onsubmit = (event) => {
    event.preventDefault();
    runAction(submit, () => work(Object.fromEntries(new FormData(event.target))));
  };
  return h("form.row.ends", { onsubmit }, controls, submit);
}

export function filePicker(label, work, attributes) {
  const onchange = () => runAction(button, () => work([...input.files])).then(() => (input.value = ""));
  const input = h("input", { type: "file", hidden: true, onchange, ...attributes });
  const button = h("button", { type: "button", onclick: () => input.click() }, label);
  return [button, input];
}
