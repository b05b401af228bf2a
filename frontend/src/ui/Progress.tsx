import { useEffect, useState } from "react";
import { getProgress } from "../api/client";
import type { Task } from "../api/types";
import { bytes, count } from "../text/format";
import { Sentence } from "../text/Sentence";

const POLL_MILLISECONDS = 400;

interface Props {
  name: string;
  /** From 0 to 1; absent while the total is unknown. */
  fraction?: number;
  amount?: string;
}

export function Progress({ name, fraction, amount }: Props) {
  return (
    <label className="stack tight">
      <span className="row spread">
        <Sentence text={name} />
        <span className="muted number">{amount}</span>
      </span>
      <progress value={fraction} />
    </label>
  );
}

/** Follows the server's long work for as long as it is shown. */
export function ServerProgress({ fallback }: { fallback: string }) {
  const [tasks, setTasks] = useState<Task[]>([]);
  useEffect(() => {
    const controller = new AbortController();
    async function poll() {
      while (!controller.signal.aborted) {
        // The request that is being waited for reports any failure itself.
        const report = await getProgress(controller.signal).catch(() => undefined);
        if (report) setTasks(report.tasks);
        await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
      }
    }
    void poll();
    return () => controller.abort();
  }, []);
  if (tasks.length === 0) return <Progress name={fallback} />;
  return tasks.map(({ name, done, total, unit }, position) => (
    <Progress
      key={position}
      name={name}
      fraction={total ? done / total : undefined}
      amount={unit === "bytes" ? bytes(done) : `${count(done)} ${unit}`}
    />
  ));
}
