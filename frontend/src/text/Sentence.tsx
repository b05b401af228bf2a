import { fromDisplay } from "./display";
import { Logged } from "./Logged";

/** An error sentence from the server, in which any logged text is already in its displayed form. */
export function Sentence({ text }: { text: string }) {
  return <Logged variant="prose" text={fromDisplay(text)} />;
}
