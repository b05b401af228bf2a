import { linkId, pathToStart, type Link, type Step } from "./story";

/** The ids of the steps and links between a step, or a link, and the start. */
export function highlight(subject: Step | Link | undefined): Set<string> {
  if (!subject) return new Set();
  if ("edges" in subject) {
    const ends = [subject.source, subject.target];
    const [nearer] = ends.toSorted(
      (one, other) => pathToStart(one).length - pathToStart(other).length,
    );
    return new Set([subject.id, ...ends.map((end) => end.id), ...highlight(nearer)]);
  }
  return new Set(
    pathToStart(subject).flatMap((step) =>
      step.via ? [step.id, linkId(step, step.via)] : [step.id],
    ),
  );
}
