import { Sentence } from "./Sentence";

/** The server's sentences, with the commands that it puts between backticks set as code. */
export function Advice({ text }: { text: string }) {
  return (
    <span>
      {text.split(/`([^`]+)`/).map((part, position) =>
        position % 2 ? (
          <code key={position} className="inline-code">
            <Sentence text={part} />
          </code>
        ) : (
          part && <Sentence key={position} text={part} />
        ),
      )}
    </span>
  );
}
