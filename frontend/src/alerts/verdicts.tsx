import type { Verdict } from "../api/types";
import { count } from "../text/format";
import type { Tone } from "../ui/feedback";
import { Icon, type IconName } from "../ui/Icon";

/** From worst to best. */
export const VERDICTS: Record<
  Verdict,
  { name: string; tone: Tone; icon: IconName; meaning: string }
> = {
  tampered: {
    name: "Tampered",
    tone: "danger",
    icon: "shieldCross",
    meaning: "The evidence is not as it was sealed.",
  },
  suspicious: {
    name: "Suspicious",
    tone: "suspect",
    icon: "alert",
    meaning: "Something needs explaining.",
  },
  gaps: {
    name: "Gaps",
    tone: "warning",
    icon: "info",
    meaning: "What was sealed is unchanged, but some events were lost.",
  },
  intact: {
    name: "Intact",
    tone: "good",
    icon: "check",
    meaning: "Nothing has changed since it was sealed.",
  },
};

export function VerdictBadge({ verdict, times = 1 }: { verdict: Verdict; times?: number }) {
  const { name, tone, icon, meaning } = VERDICTS[verdict];
  return (
    <span
      className={verdict === "tampered" ? "badge solid" : "badge"}
      data-tone={tone}
      title={meaning}
    >
      <Icon name={icon} />
      {name}
      {times > 1 && <span title="Open alerts">({count(times)})</span>}
    </span>
  );
}
