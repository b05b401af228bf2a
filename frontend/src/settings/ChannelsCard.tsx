import { useState } from "react";
import { changeChannel, getChannels, removeChannel, testChannel } from "../api/alerts";
import type { Schemas } from "../api/types";
import { useAction } from "../api/useAction";
import { refreshLive, useLive } from "../api/useLive";
import { Advice } from "../text/Advice";
import { plural } from "../text/format";
import { Logged } from "../text/Logged";
import { Ago } from "../text/times";
import { AskButton } from "../ui/AskButton";
import { Awaited, Badge, Notice, State } from "../ui/feedback";
import { Failure } from "../ui/forms";
import { Card } from "../ui/layout";
import { AddChannelButton, KINDS, LEVELS } from "./AddChannelButton";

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
  const action = useAction();
  const [tested, setTested] = useState<Schemas["ChannelTest"]>();
  function act(work: () => Promise<unknown>) {
    setTested(undefined);
    action.run(() => work().then(refreshLive));
  }
  return (
    <li className="stack">
      <div className="row">
        <div className="grow">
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
        </div>
        <button
          className="button compact"
          disabled={action.busy}
          onClick={() => act(() => testChannel(name).then(setTested))}
        >
          Send a test
        </button>
        <button
          className="button compact"
          disabled={action.busy}
          onClick={() => act(() => changeChannel(name, { enabled: !enabled }))}
        >
          {enabled ? "Pause" : "Resume"}
        </button>
        <AskButton
          label="Remove…"
          look="compact"
          title={`Remove ${name}`}
          verb="Remove the channel"
          onSubmit={() => removeChannel(name)}
        >
          <p>Notices that still wait for it are never sent. The alerts themselves are kept.</p>
        </AskButton>
      </div>
      {tested ? (
        <Notice tone={tested.delivered ? "good" : "danger"}>
          <Advice text={tested.message} />
        </Notice>
      ) : (
        <Failure message={action.error?.message ?? error ?? undefined} />
      )}
    </li>
  );
}
