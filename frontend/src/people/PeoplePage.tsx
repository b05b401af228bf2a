import { useState } from "react";
import { useSession } from "../ui/session";
import { useTitle } from "../ui/useTitle";
import { OidcCard } from "./OidcCard";
import { TokensCard } from "./TokensCard";
import { UsersCard } from "./UsersCard";

export function PeoplePage() {
  useTitle("People");
  const { refresh } = useSession();
  // The provider decides accounts' roles, and a change to an account can revoke its tokens.
  const [providerChanges, setProviderChanges] = useState(0);
  const [changes, setChanges] = useState(0);
  function onChange() {
    setChanges((count) => count + 1);
    refresh().catch(() => undefined);
  }
  return (
    <div className="page">
      <div className="stack tight">
        <h1>People</h1>
        <p className="muted">Each change counts at once, and goes into the ledger.</p>
      </div>
      <UsersCard key={`users ${providerChanges}`} onChange={onChange} />
      <TokensCard key={`tokens ${changes}`} whose="everyone" />
      <OidcCard
        onChange={() => {
          setProviderChanges((count) => count + 1);
          onChange();
        }}
      />
    </div>
  );
}
