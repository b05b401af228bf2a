import { address } from "../api/address";
import { getStamps, stampNow, stampUrl } from "../api/stamps";
import type { Schemas } from "../api/types";
import { useAction } from "../api/useAction";
import { refreshLive, useLive, valueOf } from "../api/useLive";
import { Link } from "../routing/Link";
import { plural } from "../text/format";
import { Logged } from "../text/Logged";
import { Moment } from "../text/times";
import { Awaited, Badge, Notice } from "../ui/feedback";
import { Failure } from "../ui/forms";
import { Card } from "../ui/layout";
import { useCan } from "../ui/session";

const getNewest = (signal: AbortSignal) => getStamps({ limit: 3 }, signal);

export function StampsCard() {
  const answer = useLive(getNewest, 5);
  const action = useAction();
  const button = valueOf(answer)?.interval_seconds && (
    <button
      className="button compact"
      disabled={action.busy}
      onClick={() => action.run(() => stampNow().finally(refreshLive))}
    >
      {action.busy ? "Stamping…" : "Stamp now"}
    </button>
  );
  return (
    <Card title="Time stamps" action={button}>
      <Awaited answer={answer}>
        {(page) => (
          <div className="card-body stack">
            {action.error ? <Failure message={action.error.message} /> : <Standing {...page} />}
            {page.stamps.map((stamp) => (
              <Stamp key={stamp.entry} {...stamp} />
            ))}
            {page.next !== null && (
              <Link to={address("/ledger", { kind: "checkpoint.stamp" })}>List all stamps</Link>
            )}
          </div>
        )}
      </Awaited>
    </Card>
  );
}

function Standing({ interval_seconds, failing, waiting }: Schemas["StampPage"]) {
  const settings = useCan("administer") ? (
    <Link to={address("/settings", { tab: "stamps" })}>Open the settings</Link>
  ) : (
    "Ask an admin."
  );
  if (interval_seconds === null) {
    return (
      <p className="muted">
        No authority is set, so only this server’s clock dates new entries. {settings}
      </p>
    );
  }
  const state =
    waiting === 0
      ? "All that has happened is under a stamp."
      : `${plural(waiting, "entry waits", "entries wait")} for the next stamp.`;
  return failing ? (
    <Notice tone="warning">
      The authority’s last try failed. {state} {settings}
    </Notice>
  ) : (
    <p className="muted">{state}</p>
  );
}

function Stamp({ entry, size, time, authority, problem }: Schemas["Stamp"]) {
  if (!time) {
    return (
      <p>
        <Badge tone="danger">damaged</Badge> The stamp of entry {entry} proves nothing: {problem}.
      </p>
    );
  }
  return (
    <div className="row stamp">
      <div className="grow">
        <Moment at={time} /> <Badge tone="good">valid</Badge>
        <p className="muted small">
          {plural(size ?? 0, "entry", "entries")}, by{" "}
          <Logged variant="prose" text={authority ?? "an authority without a name"} limit={60} />
        </p>
      </div>
      <SaveStampLink entry={entry} />
    </div>
  );
}

export function SaveStampLink({ entry }: { entry: number }) {
  return (
    <a
      className="small"
      href={stampUrl(entry)}
      download
      title="Download the stamp, with all that OpenSSL needs to check it"
    >
      Save
    </a>
  );
}
