import { useState } from "react";
import { stampNow } from "../api/stamps";
import { useAction } from "../api/useAction";
import { Link } from "../routing/Link";
import { Notice } from "../ui/feedback";
import { Failure } from "../ui/forms";
import { useCan } from "../ui/session";

/** An exhibit takes only the stamps that exist, so the time to get one is before it is made. */
export function Dating({ hasAuthority }: { hasAuthority: boolean }) {
  const isAdmin = useCan("administer");
  const action = useAction();
  const [isStamped, setStamped] = useState(false);
  if (!hasAuthority) {
    return (
      <Notice tone="warning">
        <p>
          No time-stamp authority is set, so only this server’s clock dates new records.{" "}
          {isAdmin ? <Link to="/settings?tab=stamps">Choose one</Link> : "Ask an admin for one"}{" "}
          first if the time may be disputed.
        </p>
      </Notice>
    );
  }
  return (
    <>
      <div className="row">
        <p className="grow muted small" role="status">
          {isStamped
            ? "Stamped: the authority has dated all that is stored."
            : "The newest records may have no time stamp yet."}
        </p>
        <button
          type="button"
          className="button compact"
          onClick={() => action.busy || action.run(() => stampNow().then(() => setStamped(true)))}
        >
          {action.busy ? "Stamping…" : "Stamp now"}
        </button>
      </div>
      <Failure message={action.error?.message} />
    </>
  );
}
