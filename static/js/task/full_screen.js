import { config } from "./config.js";

/** A browser may leave the request unanswered. */
const PATIENCE_MS = 1_500;

/** Whether the study asks for a full screen that this browser has, and the page is not in it. */
export const lacksFullScreen = () => config.presentation.full_screen && Boolean(document.fullscreenEnabled) && !document.fullscreenElement;

/** Call during a press. It resolves once the window has its size, or the browser has refused. */
export async function enterFullScreen() {
  if (!lacksFullScreen()) return;
  const request = document.documentElement.requestFullscreen().catch(() => {});
  await Promise.race([request, new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
}

export function leaveFullScreen() {
  if (document.fullscreenElement) document.exitFullscreen().catch(() => {});
}
