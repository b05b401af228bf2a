import { changeChannel, getChannels, removeChannel, testChannel } from "../api/alerts";
import type { Schemas } from "../api/types";
import { useLive } from "../api/useLive";
import { plural } from "../text/format";
import { Logged } from "../text/Logged";
import { Ago } from "../text/times";
import { AskButton } from "../ui/AskButton";
import { Awaited, Badge, State } from "../ui/feedback";
import { Card } from "../ui/layout";
import { AddChannelButton, KINDS, LEVELS } from "./AddChannelButton";
import { DestinationItem } from "./destinations";

export function ChannelsCard() {
  return (
    <Card
      title="Delivery channels"
      hint="Where alerts are sent. A notice that fails is tried again."
      action={<AddChannelButton />}
    >
      <Awaited answer={useLive(getChannels)}>
        {({ channels }) =>
          channels.length === 0 ? (
            <State icon="bell" tone="warning" title="Alerts are not sent anywhere">
              <p className="muted">
                Add a webhook, e-mail or syslog channel, so that someone hears of them.
              </p>
            </State>
          ) : (
            <ul className="divided">
              {channels.map((channel) => (
                <ChannelItem key={channel.name} channel={channel} />
              ))}
            </ul>
          )
        }
      </Awaited>
    </Card>
  );
}

function ChannelItem({ channel }: { channel: Schemas["Channel"] }) {
  const { name, enabled, pending, error, last_sent_at: sentAt } = channel;
  const removeButton = (
    <AskButton
      label="Remove…"
      look="compact"
      title={`Remove ${name}`}
      verb="Remove the channel"
      onSubmit={() => removeChannel(name)}
    >
      <p>Notices that still wait for it are never sent. The alerts themselves are kept.</p>
    </AskButton>
  );
  return (
    <DestinationItem
      destination={channel}
      test={testChannel}
      change={changeChannel}
      removeButton={removeButton}
    >
      <div className="row">
        <h3>{name}</h3>
        <Badge>{KINDS[channel.kind]}</Badge>
        {!enabled && <Badge tone="warning">Paused</Badge>}
        {error && <Badge tone="danger">Failing</Badge>}
        {pending > 0 && <Badge tone="accent">{plural(pending, "notice")} waiting</Badge>}
      </div>
      <p className="muted">
        <Logged text={channel.destination} /> · {LEVELS[channel.minimum_verdict]} ·{" "}
        {sentAt ? (
          <>
            last sent <Ago at={sentAt} />
          </>
        ) : (
          "nothing sent yet"
        )}
      </p>
    </DestinationItem>
  );
}
