import { useCallback, useState } from "react";
import { getUnparsed } from "../api/client";
import { useAnswer } from "../api/useAnswer";
import { Logged } from "../text/Logged";
import { Awaited } from "../ui/feedback";
import { Card } from "../ui/layout";
import { Pager } from "../ui/Pager";

const PAGE_SIZE = 50;

export function UnparsedLines({ id, total }: { id: string; total: number }) {
  const [offset, setOffset] = useState(0);
  const answer = useAnswer(
    useCallback(
      (signal: AbortSignal) => getUnparsed(id, { offset, limit: PAGE_SIZE }, signal),
      [id, offset],
    ),
  );
  const pager = total > PAGE_SIZE && (
    <Pager
      offset={offset}
      shown={Math.min(PAGE_SIZE, total - offset)}
      total={total}
      onPrevious={offset > 0 ? () => setOffset(offset - PAGE_SIZE) : undefined}
      onNext={offset + PAGE_SIZE < total ? () => setOffset(offset + PAGE_SIZE) : undefined}
    />
  );
  return (
    <Card
      title="Unparsed lines"
      hint="Sealed with the rest, but not read as events."
      action={pager}
    >
      <Awaited answer={answer}>
        {({ lines }) => (
          <table className="table unparsed">
            <thead>
              <tr>
                <th>File</th>
                <th className="number">Line</th>
                <th>Text</th>
              </tr>
            </thead>
            <tbody>
              {lines.map(({ path, line, text }, position) => (
                <tr key={position}>
                  <td>
                    <Logged text={path} />
                  </td>
                  <td className="number">{line}</td>
                  <td>
                    <Logged text={text} limit={2000} />
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        )}
      </Awaited>
    </Card>
  );
}
