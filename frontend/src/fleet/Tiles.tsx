import type { Host } from "../api/types";
import { Link } from "../routing/Link";
import { count } from "../text/format";
import type { Tone } from "../ui/feedback";
import { GROUPS, type Group } from "./model";
import "./fleet.css";

const TILES: [Group, name: string, Tone][] = [
  ["all", "All hosts", "neutral"],
  ["tampered", "Tampered", "danger"],
  ["suspicious", "Suspicious", "suspect"],
  ["gaps", "With gaps", "warning"],
  ["unheard", "Silent or late", "suspect"],
  ["behind", "Behind", "warning"],
  ["paused", "Not running", "neutral"],
  ["well", "Live, no alert", "good"],
  ["out", "Out of service", "neutral"],
];

interface Props {
  hosts: Host[];
  current?: Group;
  linkTo: (group: Group | null) => string;
}

export function Tiles({ hosts, current, linkTo }: Props) {
  return (
    <nav className="tiles" aria-label="Hosts by state">
      {TILES.map(([group, name, tone]) => {
        const { length } = hosts.filter(GROUPS[group]);
        return (
          <Link
            key={group}
            className={length ? "card tile" : "card tile none"}
            data-tone={tone}
            aria-current={group === current}
            to={linkTo(group === "all" || group === current ? null : group)}
          >
            <strong>{count(length)}</strong> {name}
          </Link>
        );
      })}
    </nav>
  );
}
