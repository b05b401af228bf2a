/** Who is signed in. The server decides what they may do; pages only leave out the rest. */
import { createContext, use } from "react";
import type { Identity, Permission } from "../api/types";

interface SignedIn {
  user: Identity;
  /** Asks the server again, after something that may have changed the session or its role. */
  refresh: () => Promise<void>;
}

export const SessionContext = createContext<SignedIn | undefined>(undefined);

export function useSession(): SignedIn {
  const signedIn = use(SessionContext);
  if (!signedIn) throw new Error("Nobody is signed in.");
  return signedIn;
}

export function useUser(): Identity {
  return useSession().user;
}

export function useCan(permission: Permission): boolean {
  return useUser().permissions.includes(permission);
}
