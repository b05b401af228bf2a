import { getStanding } from "../api/alerts";
import { useLive, useStaleness, valueOf } from "../api/useLive";
import { count } from "../text/format";
import { Badge } from "../ui/feedback";

/** For the navigation. It stays away while nothing is open, but not while that is unknown. */
export function OpenCount() {
  const answer = useLive(getStanding);
  const standing = valueOf(answer);
  if (useStaleness() || answer.state === "failed") return <Badge>?</Badge>;
  if (!standing) return null;
  const { tampered = 0, suspicious = 0, gaps = 0 } = standing.open;
  const total = tampered + suspicious + gaps + standing.unstored.length;
  if (total === 0) return null;
  return (
    <span
      className={tampered ? "badge solid" : "badge"}
      data-tone={suspicious ? "suspect" : "warning"}
      title={`${tampered} tampered, ${suspicious} suspicious, ${gaps} with gaps`}
    >
      {count(total)} <span className="visually-hidden">open</span>
    </span>
  );
}
