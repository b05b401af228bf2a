import { revokeHost } from "../api/fleet";
import type { Host } from "../api/types";
import { plural } from "../text/format";
import { Logged } from "../text/Logged";
import { AskButton } from "../ui/AskButton";
import { ReasonField } from "../ui/fields";
import { Field } from "../ui/forms";

export function RetireButton({ host: { log, name } }: { host: Host }) {
  return (
    <AskButton
      label="Retire…"
      title="Retire this host"
      verb="Retire for good"
      onSubmit={(typed) => revokeHost(log, { reason: typed("reason"), retire: true })}
    >
      <p>
        Do this when <Logged text={name} /> is gone or was rebuilt. All that it sealed stays
        trusted, and its silence is no longer an alert. This cannot be undone.
      </p>
      <ReasonField />
    </AskButton>
  );
}

export function RevokeButton({ host: { log, name, blocks } }: { host: Host }) {
  return (
    <AskButton
      label="Revoke…"
      title="Revoke this host’s key"
      verb="Revoke for good"
      onSubmit={(typed) =>
        revokeHost(log, {
          reason: typed("reason"),
          from_block: typed("block") ? Number(typed("block")) : undefined,
        })
      }
    >
      <p>
        Do this when someone else may hold the key of <Logged text={name} />. The server takes no
        more blocks from it until it enrols again, and deletes none. This cannot be undone.
      </p>
      <ReasonField />
      <Field
        label="First block to distrust"
        name="block"
        type="number"
        min={0}
        hint={`Leave it empty to keep trusting the ${plural(blocks, "block")} already stored.`}
      />
    </AskButton>
  );
}
