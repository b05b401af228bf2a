import type { EventDocument } from "../api/types";
import { timeOfDay } from "../text/format";
import { Logged } from "../text/Logged";
import { Badge } from "../ui/feedback";
import { summarise } from "./fields";
import { FromTemplate, Until } from "./Reconstruction";

export function EventList({
  events,
  onOpen,
}: {
  events: EventDocument[];
  onOpen: (id: string) => void;
}) {
  return (
    <ol className="item-list event-list" aria-label="Events">
      {events.map(summarise).map(({ id, time, end, message, reconstructed, template }) => (
        <li key={id}>
          <button onClick={() => onOpen(id)}>
            <span className="muted small">
              <time>{timeOfDay(time)}</time>
              {reconstructed && <Until start={time} end={end} />}
            </span>
            <span className="grow">
              {reconstructed && <Badge tone="warning">Reconstructed</Badge>}
              <Logged variant="prose" text={message} limit={140} />
              {reconstructed && <FromTemplate id={template} />}
            </span>
          </button>
        </li>
      ))}
    </ol>
  );
}
