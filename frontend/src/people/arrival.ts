/** The addresses that carry a secret: a sign-in link, an invitation, and the provider's answer. */
import { finishOidc, getInvitee, getSession, signIn, startOidc } from "../api/people";
import { Problem } from "../api/problem";
import type { Schemas, Session } from "../api/types";

export interface Arrival {
  session: Session;
  /** Why the address was turned down. */
  refusal?: string;
  invitation?: { code: string; invitee: Schemas["Invitee"] };
}
type Outcome = Omit<Arrival, "session">;

const RETURN_KEY = "sealtrace.return";

/** A secret works once, so its use is shared by every render that asks. */
let outcome: Promise<Outcome> | undefined;

export async function arrive(signal: AbortSignal): Promise<Arrival> {
  outcome ??= redeemAddress().catch((error: unknown) => {
    outcome = undefined;
    if (error instanceof Problem) return { refusal: error.message };
    throw error;
  });
  return { ...(await outcome), session: await getSession(signal) };
}

/** Goes to the provider. The page that was asked for, such as an alert's, opens afterwards. */
export async function leaveForProvider(): Promise<void> {
  const { url } = await startOidc();
  try {
    sessionStorage.setItem(RETURN_KEY, location.pathname + location.search);
  } catch {
    // Storage is switched off, so the overview opens instead.
  }
  location.assign(url);
}

function returnAddress(): string {
  try {
    return location.origin + (sessionStorage.getItem(RETURN_KEY) ?? "/");
  } catch {
    return "/";
  }
}

async function redeemAddress(): Promise<Outcome> {
  const { pathname, search } = location;
  const code = location.hash.slice(1);
  if (pathname === "/sign-in/oidc") {
    history.replaceState(null, "", returnAddress());
    const given = new URLSearchParams(search);
    // Anyone can write this address, so only an error's code is shown, never its description.
    const error = given.get("error")?.match(/^\w{1,40}/)?.[0];
    if (error) return { refusal: `The provider did not sign you in (${error}); try again.` };
    await finishOidc({ code: given.get("code") ?? "", state: given.get("state") ?? "" });
  } else if (pathname === "/sign-in") {
    history.replaceState(null, "", "/");
    if (code) await signIn({ code });
  } else if (pathname === "/set-password") {
    history.replaceState(null, "", "/");
    return { invitation: { code, invitee: await getInvitee(code) } };
  }
  return {};
}
