/** What the keyboard acts on: it keeps the place that the person chose, and reaches only what they can see. */

import { byId } from "./config.js";
import { guardAgainstDoublePress } from "./presses.js";

export const isDialogOpen = () => Boolean(document.querySelector("dialog[open]"));

/** @param {() => void} listener It runs whenever a dialog opens or closes, before the next frame. */
export function watchDialogs(listener) {
  const observer = new MutationObserver(listener);
  for (const dialog of document.querySelectorAll("dialog")) observer.observe(dialog, { attributeFilter: ["open"] });
}

/** Whether the key belongs to the browser or to a dialog. @param {KeyboardEvent} event */
export const isKeyTaken = (event) => event.altKey || event.ctrlKey || event.metaKey || isDialogOpen();

/** Enter does nothing there. */
export function focusStage() {
  byId("stage").focus({ preventScroll: true });
}

/** Focus the element, unless the person is on another control, which their next Enter is meant for. */
export function offerFocus(element) {
  if ([document.body, byId("stage")].includes(document.activeElement)) element.focus({ preventScroll: true });
}

/** Scroll to a control of which less than half can be seen. Return whether that was needed. */
export function bringIntoSight(control) {
  const { top, bottom, height } = control.getBoundingClientRect();
  const visible = Math.min(bottom, window.innerHeight) - Math.max(top, 0);
  if (visible >= Math.min(height, window.innerHeight) / 2) return false;
  control.scrollIntoView({ block: height < window.innerHeight ? "center" : "start" });
  guardAgainstDoublePress();
  return true;
}
