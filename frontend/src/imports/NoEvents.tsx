import { State } from "../ui/feedback";
import { useCan } from "../ui/session";
import { ImportButton } from "./ImportButton";

export function NoEvents() {
  return (
    <State icon="upload" title="There are no events yet">
      {useCan("import") ? (
        <>
          <p className="muted">Drop an audit log anywhere on this page.</p>
          <ImportButton primary />
        </>
      ) : (
        <p className="muted">An analyst or an admin can import logs.</p>
      )}
    </State>
  );
}
