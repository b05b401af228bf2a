import type { EventDocument } from "../api/types";
import { timeOfDay } from "../text/format";
import { Logged } from "../text/Logged";
import { summarise } from "./fields";

export function EventList({
  events,
  onOpen,
}: {
  events: EventDocument[];
  onOpen: (id: string) => void;
}) {
  return (
    <ol className="item-list event-list" aria-label="Events">
      {events.map(summarise).map(({ id, time, message }) => (
        <li key={id}>
          <button onClick={() => onOpen(id)}>
            <time className="muted small">{timeOfDay(time)}</time>
            <span className="grow">
              <Logged variant="prose" text={message} limit={140} />
            </span>
          </button>
        </li>
      ))}
    </ol>
  );
}
