import { Logged } from "../text/Logged";
import { Badge } from "../ui/feedback";

export const OUTSIDE_MEANING =
  "A guest whose calls are read and sealed on its hypervisor. Root in the guest cannot switch that off or reach the keys.";

export function OutsideBadge({ hypervisor }: { hypervisor: string }) {
  return (
    <span title={OUTSIDE_MEANING}>
      <Badge>
        <span>
          Observed from outside, by <Logged variant="prose" text={hypervisor} limit={40} />
        </span>
      </Badge>
    </span>
  );
}
