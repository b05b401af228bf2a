/** The server's time, so that a wrong clock in the browser makes no host look late. */

/** The `Date` header is cut to the second, and the server renews it once a second. */
const HEADER_AGE_MILLISECONDS = 1000;

let offset = 0;

export function noteServerTime(response: Response): void {
  const sent = Date.parse(response.headers.get("date") ?? "");
  const latest = sent + HEADER_AGE_MILLISECONDS - Date.now();
  if (Math.abs(latest - offset) > 2 * HEADER_AGE_MILLISECONDS) offset = latest;
}

export function serverNow(): number {
  return Date.now() + offset;
}
