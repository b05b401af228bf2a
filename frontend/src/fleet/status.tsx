import type { Host } from "../api/types";
import { brief } from "../text/format";
import type { Tone } from "../ui/feedback";
import { Icon, type IconName } from "../ui/Icon";

export const STATUSES: Record<Host["status"], [Tone, IconName, meaning: string]> = {
  live: ["good", "pulse", "Its signed blocks are arriving."],
  waiting: ["accent", "clock", "It has enrolled, but has not sent its first block."],
  behind: ["warning", "upload", "It is sending a backlog."],
  late: ["warning", "clock", "A heartbeat is overdue. If that lasts, it becomes an alert."],
  silent: ["suspect", "alert", "It has sent no block for too long."],
  stopped: ["neutral", "pause", "Its agent stopped cleanly. If that lasts, it becomes an alert."],
  maintenance: ["neutral", "sliders", "It is quiet, and a maintenance window excuses that."],
  retired: ["neutral", "minus", "It is out of service. What it sealed stays trusted."],
  revoked: ["neutral", "close", "Its key is no longer trusted."],
};

export function Status({ of }: { of: Host["status"] }) {
  const [tone, icon, meaning] = STATUSES[of];
  return (
    <span className="host-status" data-tone={tone} title={meaning}>
      <Icon name={icon} />
      {of.charAt(0).toUpperCase() + of.slice(1)}
    </span>
  );
}

/** Less than a second is as likely to be the network's delay. */
export function clockOffset(seconds: number): string {
  if (Math.abs(seconds) < 1) return "< 1 s";
  return `${seconds > 0 ? "+" : "−"}${brief(Math.abs(seconds))}`;
}
