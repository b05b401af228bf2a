import { useState } from "react";
import { EventDetails } from "../../events/EventDetails";
import { Panel } from "../../ui/Panel";
import { KIND_NAMES } from "../model/captions";
import type { Group } from "../model/folding";
import type { Link, Step, Story } from "../model/story";
import { FoldedGroups } from "./FoldedGroups";
import { LinkDetails } from "./LinkDetails";
import { NodeEvents } from "./NodeEvents";
import { Connections, PathToStart, StepFacts } from "./StepDetails";

interface Props {
  story: Story;
  subject: Step | Link;
  groups: Group[];
  unfolded: readonly string[];
  onSelect: (id: string | null) => void;
  onToggle: (groups: Group[]) => void;
}

export function SelectionPanel({ story, subject, groups, unfolded, onSelect, onToggle }: Props) {
  const [eventId, setEventId] = useState<string>();
  const close = () => onSelect(null);
  if (eventId) {
    return (
      <Panel key="event" title="Event" onClose={close} onBack={() => setEventId(undefined)}>
        <EventDetails id={eventId} />
      </Panel>
    );
  }
  if ("edges" in subject) {
    return (
      <Panel title="Edge" onClose={close}>
        <LinkDetails story={story} link={subject} onSelect={onSelect} onOpenEvent={setEventId} />
      </Panel>
    );
  }
  return (
    <Panel title={KIND_NAMES[subject.node.kind]} onClose={close}>
      <StepFacts step={subject} />
      <Connections story={story} step={subject} onSelect={onSelect} />
      <NodeEvents nodes={[subject.node, ...subject.absorbed]} onOpenEvent={setEventId} />
      <PathToStart step={subject} onSelect={onSelect} />
      <FoldedGroups
        groups={groups.filter((group) => group.anchor === subject)}
        unfolded={unfolded}
        onSelect={onSelect}
        onToggle={onToggle}
      />
    </Panel>
  );
}
