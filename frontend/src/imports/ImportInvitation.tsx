import { State } from "../ui/feedback";
import { useCan } from "../ui/session";
import { ImportButton } from "./ImportButton";

export function ImportInvitation() {
  if (!useCan("import")) {
    return (
      <State icon="logs" tone="neutral" title="Analysts and admins import logs">
        <p className="muted">As an auditor you can read and verify all that they import.</p>
      </State>
    );
  }
  return (
    <div className="import-invitation">
      <State icon="upload" title="Drop audit logs anywhere on this page">
        <p className="muted">
          An <code>audit.log</code>, an archive of <code>/var/log</code>, the output of{" "}
          <code>ausearch</code> or <code>journalctl</code>, or JSON from Auditbeat or Laurel. Each
          file is sealed as it arrives, and is kept byte for byte.
        </p>
        <ImportButton primary />
      </State>
    </div>
  );
}
