import { useCallback } from "react";
import { getEvent } from "../../api/client";
import { useAnswer } from "../../api/useAnswer";
import { Seals, SourceLines } from "../../events/Proof";
import { Awaited } from "../../ui/feedback";

/** The evidence for the first event of a list, without another click. */
export function EventProof({ id }: { id: string }) {
  const answer = useAnswer(useCallback((signal: AbortSignal) => getEvent(id, signal), [id]));
  return (
    <Awaited answer={answer}>
      {({ records, seals }) => (
        <>
          <h3>Source lines of the first event</h3>
          <Seals seals={seals} />
          <SourceLines records={records} />
        </>
      )}
    </Awaited>
  );
}
