import { Logged } from "../text/Logged";

interface Props {
  owner: number | null;
  owner_name: string | null;
}

/** The uid is always shown: it is the kernel's word, and a name only the host's. */
export function Owner({ owner, owner_name: name }: Props) {
  if (owner === null) return <>Several users</>;
  if (!name) return <>uid {owner}</>;
  return (
    <>
      <Logged variant="prose" text={name} limit={24} />{" "}
      <span className="muted small">uid {owner}</span>
    </>
  );
}
