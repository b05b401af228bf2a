import { address } from "../api/address";
import type { Schemas } from "../api/types";
import { PinButton } from "../cases/Pin";
import { Link } from "../routing/Link";
import { sessionLink } from "../routing/links";
import { amend } from "../routing/location";
import { plural, span, toSecond } from "../text/format";
import { Logged } from "../text/Logged";
import { clause } from "../text/query";
import { Icon } from "../ui/Icon";
import { PageHeading } from "../ui/PageHeading";
import { isNotable, userOf, type Login } from "./model";
import { Entrance, Remarks } from "./parts";

export function SessionHeading({ transcript }: { transcript: Schemas["Transcript"] }) {
  const { session, entries, failures } = transcript;
  const { id, host, number, source, terminal, first, last, ended } = session;
  const title = `${userOf(session)} on ${host}`;
  const events = [...entries.filter(isNotable), ...failures, ...entries].map(({ event }) => event);
  return (
    <div className="workspace-bar stack tight">
      <PageHeading
        title={<Logged variant="prose" text={title} limit={100} />}
        parent={{ name: "Sessions", to: "/sessions" }}
        actions={
          <>
            <Link className="button" to={eventsLink(session)}>
              <Icon name="search" />
              All its events
            </Link>
            <PinButton
              item={{
                kind: "session",
                address: sessionLink(id),
                title: `Session of ${title}`,
                events: [...new Set([id, ...events])],
              }}
            />
          </>
        }
      />
      <div className="row session-facts">
        {source && (
          <span>
            from <Logged text={source} limit={64} />
          </span>
        )}
        <Entrance login={session} />
        <span>
          {span(first, ended ?? last)}
          {!ended && <span className="muted">, with no logout in the log</span>}
        </span>
        <span className="muted">
          session {number}
          {terminal && (
            <>
              {" "}
              on <Logged variant="prose" text={terminal} limit={24} />
            </>
          )}
        </span>
        <span className="row">
          <Remarks login={session} />
        </span>
      </div>
      {failures.length > 0 && (
        <details className="small">
          <summary className="muted">
            {session.failures > failures.length && `The last ${failures.length} of `}
            {plural(session.failures, "failed login")} {source ? "from there " : ""}in the hour
            before
          </summary>
          <ul className="failed-logins" aria-label="Failed logins">
            {failures.map(({ time, account, event }) => (
              <li key={event}>
                <button className="button compact" onClick={() => amend({ event })}>
                  <time className="muted">{toSecond(time).slice(-8)}</time>
                  <Logged variant="prose" text={account ?? "unknown user"} limit={32} />
                </button>
              </li>
            ))}
          </ul>
        </details>
      )}
    </div>
  );
}

/** The times tell it from a session of the same number in another boot. */
function eventsLink({ host, number, first, last }: Login): string {
  return address("/search", {
    query: `${clause("host.name", host)} and auditd.session:${number}`,
    from: first,
    to: new Date(Date.parse(last) + 1).toISOString(),
  });
}
