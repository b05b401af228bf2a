import { useState, type SyntheticEvent } from "react";
import { createPortal } from "react-dom";
import { addPin } from "../api/cases";
import { useAction } from "../api/useAction";
import { refreshLive } from "../api/useLive";
import { Icon } from "../ui/Icon";
import { useCan } from "../ui/session";
import { useCurrentCase } from "./currentCase";
import { PinDialog } from "./PinDialog";
import { awaitPinned, refreshPinned, usePinned } from "./pinned";
import "./pin.css";

export type PinItem =
  | { kind: "event"; event: string }
  | {
      kind: "graph" | "search" | "session";
      /** The app's path and query. */
      address: string;
      title: string;
      /** Those that are shown, the most telling first. The server adds the rest. */
      events?: string[];
    };

interface Props {
  item: PinItem;
  compact?: boolean;
}

/** More than the server keeps, so that it can say that some were left out. */
const MOST_EVENTS = 5000;

/** One click pins into the current case. Without one, or once pinned, it offers the cases. */
export function PinButton(props: Props) {
  return useCan("investigate") ? <Pinner {...props} /> : null;
}

function Pinner({ item, compact }: Props) {
  const name = item.kind === "event" ? item.event : item.address;
  const pinned = usePinned(name);
  const [currentId, choose] = useCurrentCase();
  const [isChoosing, setChoosing] = useState(false);
  const action = useAction();
  const current = pinned?.cases.find(({ id }) => id === currentId);
  const places = pinned?.places ?? [];
  const isDone = places.some((place) => !current || place.case === current.id);

  async function pinTo(id: number) {
    const events = item.kind === "event" ? undefined : item.events?.slice(0, MOST_EVENTS);
    await addPin(id, { ...item, events });
    choose(id);
    await refreshPinned();
    refreshLive();
  }

  async function pinAtOnce() {
    const known = await awaitPinned(name);
    if (currentId === undefined || !known?.cases.some(({ id }) => id === currentId)) {
      setChoosing(true);
      return;
    }
    await pinTo(currentId).catch((error: unknown) => {
      setChoosing(true);
      throw error;
    });
  }

  const where = places.map((place) => `“${place.title}”`).join(", ");
  const offer = `Pin this ${item.kind} to ${current ? `“${current.title}”` : "a case"}`;
  const label = isDone ? `Pinned to ${where}` : offer + (where && `; it is pinned to ${where}`);
  // A button may stand in a row or a canvas that has its own use for clicks and keys.
  const contain = (event: SyntheticEvent) => event.stopPropagation();
  return (
    <span
      className="pin-button"
      data-pinned={isDone ? "here" : where ? "elsewhere" : undefined}
      onClick={contain}
      onSubmit={contain}
      onKeyDown={(event) => (isChoosing || [" ", "Enter"].includes(event.key)) && contain(event)}
    >
      <button
        type="button"
        className={compact ? "button quiet square compact" : "button"}
        aria-label={label}
        title={label}
        aria-busy={action.busy}
        onClick={(event) => {
          if (isDone || event.shiftKey) setChoosing(true);
          else if (!action.busy) action.run(pinAtOnce);
        }}
      >
        {action.busy ? <span className="spinner" /> : <Icon name="pin" />}
        {!compact && (isDone ? "Pinned" : "Pin")}
      </button>
      {!compact && (
        <button
          type="button"
          className="button pin-choose"
          aria-label="Choose a case"
          title="Choose a case"
          onClick={() => setChoosing(true)}
        >
          <Icon name="down" />
        </button>
      )}
      {isChoosing &&
        createPortal(
          <PinDialog
            kind={item.kind}
            pinned={pinned}
            currentId={currentId}
            action={action}
            onPin={pinTo}
            onClose={() => setChoosing(false)}
          />,
          document.body,
        )}
    </span>
  );
}
