import { getSession, signIn } from "../api/client";
import { Problem } from "../api/problem";

export interface Session {
  signedIn: boolean;
  /** Why a sign-in link was turned down. */
  refusal?: string;
}

/** A code works once, so its use is shared by every render that asks meanwhile. */
let redemption: Promise<string | undefined> | undefined;

async function redeem(code: string): Promise<string | undefined> {
  try {
    await signIn(code);
    return undefined;
  } catch (error) {
    if (error instanceof Problem) return error.message;
    throw error;
  }
}

/** Redeems a sign-in link, if that is the address, then asks whether the browser is signed in. */
export async function openSession(signal: AbortSignal): Promise<Session> {
  if (location.pathname === "/sign-in") {
    const code = location.hash.slice(1);
    history.replaceState(null, "", "/");
    if (code) redemption = redeem(code);
  }
  const refusal = await redemption?.finally(() => (redemption = undefined));
  const { signed_in } = await getSession(signal);
  return { signedIn: signed_in, refusal };
}
