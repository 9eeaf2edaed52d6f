const TIMEOUT_MS = 25_000;

/** Status 0 stands for no usable reply. */
export function post(url, payload, token) {
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  // A viewing is also reported as the page closes.
  return request(url, { method: "POST", headers, body: JSON.stringify(payload), keepalive: Boolean(payload.viewing) });
}

export async function isPageGone() {
  return (await request(location.href, { method: "HEAD" })).status === 404;
}

async function request(url, options) {
  // Safari 15 has no AbortSignal.timeout.
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), TIMEOUT_MS);
  try {
    const response = await fetch(url, { ...options, signal: controller.signal });
    const hasBody = response.status !== 204 && options.method !== "HEAD";
    return { status: response.status, body: (hasBody && (await response.json())) || {} };
  } catch {
    return { status: 0, body: {} };
  } finally {
    clearTimeout(timer);
  }
}
