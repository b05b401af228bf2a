/** What delivery channels and forwarders have in common. */
import { useState, type ReactNode } from "react";
import { useAction } from "../api/useAction";
import { refreshLive } from "../api/useLive";
import { Advice } from "../text/Advice";
import { Notice } from "../ui/feedback";
import { Failure } from "../ui/forms";

interface Trial {
  delivered: boolean;
  message: string;
}

interface Props {
  destination: { name: string; enabled: boolean; error: string | null };
  test: (name: string) => Promise<Trial>;
  change: (name: string, change: { enabled: boolean }) => Promise<unknown>;
  removeButton: ReactNode;
  children: ReactNode;
}

export function DestinationItem({ destination, test, change, removeButton, children }: Props) {
  const { name, enabled, error } = destination;
  const action = useAction();
  const [tested, setTested] = useState<Trial>();
  function act(work: () => Promise<unknown>) {
    setTested(undefined);
    action.run(() => work().then(refreshLive));
  }
  return (
    <li className="stack">
      <div className="row">
        <div className="grow">{children}</div>
        <button
          className="button compact"
          disabled={action.busy}
          onClick={() => act(() => test(name).then(setTested))}
        >
          Send a test
        </button>
        <button
          className="button compact"
          disabled={action.busy}
          onClick={() => act(() => change(name, { enabled: !enabled }))}
        >
          {enabled ? "Pause" : "Resume"}
        </button>
        {removeButton}
      </div>
      {tested ? (
        <Notice tone={tested.delivered ? "good" : "danger"}>
          <Advice text={tested.message} />
        </Notice>
      ) : (
        <Failure message={action.error?.message ?? error ?? undefined} />
      )}
    </li>
  );
}

export function PrivateAuthority() {
  return (
    <details>
      <summary>Trust a private certificate authority</summary>
      <textarea
        className="input mono"
        name="authority"
        aria-label="Its certificate, as PEM"
        placeholder="-----BEGIN CERTIFICATE-----"
      />
    </details>
  );
}

export function Options({ labels }: { labels: Record<string, string> }) {
  return Object.entries(labels).map(([value, label]) => (
    <option key={value} value={value}>
      {label}
    </option>
  ));
}
