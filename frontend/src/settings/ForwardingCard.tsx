import {
  addForwarder,
  changeForwarder,
  getForwarders,
  removeForwarder,
  testForwarder,
} from "../api/feeds";
import type { Schemas } from "../api/types";
import { useLive } from "../api/useLive";
import { plural } from "../text/format";
import { Logged } from "../text/Logged";
import { Ago } from "../text/times";
import { AskButton } from "../ui/AskButton";
import { Awaited, Badge, State } from "../ui/feedback";
import { Choice, Field, type Typed } from "../ui/forms";
import { Card } from "../ui/layout";
import { DestinationItem, Options, PrivateAuthority } from "./destinations";

type Forwarder = Schemas["Forwarder"];

const SENDS: Record<Forwarder["sends"], string> = {
  all: "Events and alerts",
  events: "Events",
  alerts: "Alerts",
};

export function ForwardingCard() {
  return (
    <Card
      title="Forwarding"
      hint="Events and alerts as ECS documents, for another SIEM. After a failure it goes on where it stopped."
      action={<AddForwarderButton />}
    >
      <Awaited answer={useLive(getForwarders)}>
        {({ forwarders }) =>
          forwarders.length === 0 ? (
            <State icon="bell" title="Nothing is forwarded">
              <p className="muted">Add the http input of a Logstash.</p>
            </State>
          ) : (
            <ul className="divided">
              {forwarders.map((forwarder) => (
                <ForwarderItem key={forwarder.name} forwarder={forwarder} />
              ))}
            </ul>
          )
        }
      </Awaited>
    </Card>
  );
}

function AddForwarderButton() {
  const add = (typed: Typed) =>
    addForwarder({
      name: typed("name"),
      sends: typed("sends") as Forwarder["sends"],
      masked: typed("secrets") === "masked",
      history: typed("start") === "history",
      target: {
        url: typed("url"),
        username: typed("username") || null,
        password: typed("password") || null,
        ca_certificate: typed("authority") || null,
      },
    });
  return (
    <AskButton
      label="Add a forwarder…"
      look="primary"
      title="Forward to a Logstash"
      verb="Add the forwarder"
      onSubmit={add}
    >
      <div className="field-columns">
        <Field label="Name" name="name" required maxLength={64} placeholder="siem" />
        <Choice label="What it is sent" name="sends">
          <Options labels={SENDS} />
        </Choice>
      </div>
      <Field label="URL of its http input" name="url" type="url" required />
      <div className="field-columns">
        <Field label="User name" name="username" hint="If the input asks for one." />
        <Field label="Password" name="password" type="password" autoComplete="new-password" />
      </div>
      <div className="field-columns">
        <Choice label="Secrets in command lines" name="secrets">
          <option value="masked">Masked</option>
          <option value="shown">Sent as they are</option>
        </Choice>
        <Choice label="Begin with" name="start">
          <option value="now">What comes from now on</option>
          <option value="history">All that is stored</option>
        </Choice>
      </div>
      <PrivateAuthority />
    </AskButton>
  );
}

function ForwarderItem({ forwarder }: { forwarder: Forwarder }) {
  const { name, enabled, waiting, unreadable, error, last_sent_at: sentAt } = forwarder;
  const removeButton = (
    <AskButton
      label="Remove…"
      look="compact"
      title={`Remove ${name}`}
      verb="Remove the forwarder"
      onSubmit={() => removeForwarder(name)}
    >
      <p>Its place is forgotten, and what still waits is never sent. Pausing keeps both.</p>
    </AskButton>
  );
  return (
    <DestinationItem
      destination={forwarder}
      test={testForwarder}
      change={changeForwarder}
      removeButton={removeButton}
    >
      <div className="row">
        <h3>{name}</h3>
        <Badge>{SENDS[forwarder.sends]}</Badge>
        {!forwarder.masked && <Badge tone="warning">Secrets not masked</Badge>}
        {!enabled && <Badge tone="warning">Paused</Badge>}
        {error && <Badge tone="danger">Failing</Badge>}
        {waiting > 0 && <Badge tone="accent">{plural(waiting, "record")} waiting</Badge>}
        {unreadable > 0 && <Badge tone="danger">{plural(unreadable, "event")} left out</Badge>}
      </div>
      <p className="muted">
        <Logged text={forwarder.destination} /> ·{" "}
        {sentAt ? (
          <>
            {plural(forwarder.sent, "document")} sent, the last <Ago at={sentAt} />
          </>
        ) : (
          "nothing sent yet"
        )}
      </p>
    </DestinationItem>
  );
}
