import { getCheckpoint, getLedgerKey, publishCheckpoint } from "../api/operations";
import { useAction } from "../api/useAction";
import { refreshLive, useLive } from "../api/useLive";
import { plural } from "../text/format";
import { CodeBlock } from "../ui/CodeBlock";
import { Awaited } from "../ui/feedback";
import { Failure } from "../ui/forms";

const getSigned = (signal: AbortSignal) =>
  Promise.all([getCheckpoint(signal), getLedgerKey(signal)]);

export function CheckpointCard() {
  const action = useAction();
  return (
    <Awaited answer={useLive(getSigned, 5)} failure="There is no checkpoint to show">
      {([note, key]) => {
        const [, size, root] = note.split("\n");
        return (
          <details className="card checkpoint">
            <summary>
              <strong>Latest checkpoint and key</strong>{" "}
              <span className="muted">
                · {plural(Number(size), "entry", "entries")} under the root <code>{root}</code>
              </span>
            </summary>
            <div className="stack">
              <p className="muted">
                Keep a copy somewhere else. With it you can later show that the ledger has only
                grown.
              </p>
              <CodeBlock text={note} label="Copy the checkpoint" />
              <p className="muted">The Ed25519 key that checks it:</p>
              <CodeBlock text={key.verifier_key} label="Copy the key" />
              <div>
                <button
                  className="button"
                  disabled={action.busy}
                  onClick={() => action.run(() => publishCheckpoint().then(refreshLive))}
                >
                  Sign a checkpoint now
                </button>
              </div>
              <Failure message={action.error?.message} />
            </div>
          </details>
        );
      }}
    </Awaited>
  );
}
