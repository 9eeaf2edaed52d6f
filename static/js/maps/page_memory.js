// Keeps what the reader chose on this page for as long as the tab is open. A browser may block or fill the storage.
const KEY = `tercet:view:${location.pathname}${location.search}`;

export function recallPage() {
  try {
    return JSON.parse(sessionStorage.getItem(KEY)) ?? {};
  } catch {
    return {};
  }
}

/** @param {object} state */
export function rememberPage(state) {
  try {
    sessionStorage.setItem(KEY, JSON.stringify(state));
  } catch (error) {
    console.warn(error);
  }
}
