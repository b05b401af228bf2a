export const ACCESS_REFUSED = "sealtrace:access-refused";

/** A refusal by the server, in its own words. */
export class Problem extends Error {
  /** Where a query went wrong, in characters from 1. */
  readonly position: number | undefined;

  constructor(
    readonly status: number,
    body: unknown,
  ) {
    const { detail, position } = Object(body) as Record<string, unknown>;
    super(typeof detail === "string" ? detail : `The server answered ${status}; see its log.`);
    this.position = typeof position === "number" ? position : undefined;
  }
}

export function unreachable(): Error {
  return new Error("The server does not answer; check that `sealtrace serve` is still running.");
}

/** The error for a failed response. A lost session or role is also announced to the app. */
export function refusal(status: number, body: unknown): Problem {
  if (status === 401 || status === 403) window.dispatchEvent(new Event(ACCESS_REFUSED));
  return new Problem(status, body);
}
