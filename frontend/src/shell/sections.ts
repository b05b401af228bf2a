import type { Permission } from "../api/types";
import { useUser } from "../ui/session";

export interface Section {
  to: string;
  name: string;
  /** After `g`, this key goes there. */
  key: string;
  /** Further pages that belong to it. */
  also?: string;
  needs?: Permission;
  /** It waits in a menu, so that the daily ones fit on one line. */
  isRare?: boolean;
}

const SECTIONS: Section[] = [
  { to: "/", name: "Overview", key: "o" },
  { to: "/detections", name: "Detections", key: "d" },
  { to: "/search", name: "Search", key: "s", also: "/sweep" },
  { to: "/trace", name: "Graph", key: "g" },
  { to: "/classified", name: "Diffusion", key: "x", also: "/diffusion" },
  { to: "/sessions", name: "Sessions", key: "u" },
  { to: "/cases", name: "Cases", key: "c" },
  { to: "/fleet", name: "Fleet", key: "f" },
  { to: "/alerts", name: "Alerts", key: "a" },
  { to: "/audits", name: "Peer audits", key: "p", isRare: true },
  { to: "/exhibits", name: "Exhibits", key: "h", isRare: true },
  { to: "/imports", name: "Imports", key: "i", isRare: true },
  { to: "/monitors", name: "Monitors", key: "m", isRare: true },
  { to: "/reduction", name: "Reduction", key: "r", isRare: true },
  { to: "/ledger", name: "Ledger", key: "l", needs: "read-ledger", isRare: true },
  { to: "/settings", name: "Settings", key: "e", needs: "administer", isRare: true },
];

/** Those that the user may open. */
export function useSections(): Section[] {
  const { permissions } = useUser();
  return SECTIONS.filter(({ needs }) => !needs || permissions.includes(needs));
}
