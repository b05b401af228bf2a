/** Chooses the steps to draw. The rest are folded into groups, each beside the step it leads to. */
import type { GraphNode } from "../../api/types";
import { movesData } from "./actions";
import { groupBy } from "./collections";
import { isOnBestPath, pathToStart, type Link, type Step, type Story } from "./story";

export const MOST_DRAWN = 2000;

export const DETAILS = ["story", "more", "all"] as const;
export type Detail = (typeof DETAILS)[number];

/** About as many steps as a person takes in at a glance. */
const STORY_BUDGET = 36;
/** A trace this small is drawn whole, but for its noise. */
const SMALL_STORY = 24;
/** The server scores remote peers, written files and the paths to them above this. */
const STORY_SCORE = 0.5;
/** With fewer steps than this, the next best are drawn whatever their scores. */
const SHORTEST_STORY = 10;

export type Reason = NonNullable<GraphNode["noise"]> | "minor";

export interface Group {
  key: string;
  /** Null for steps with no drawn path to the start. */
  anchor: Step | null;
  reason: Reason;
  members: Step[];
  /** How many members are not drawn. */
  folded: number;
}

export interface Picture {
  steps: Step[];
  links: Link[];
  groups: Group[];
  /** Links between drawn steps that the story does without. */
  foldedLinks: Link[];
  /** True if more was asked for than the page draws. */
  overflowed: boolean;
}

export interface Folding {
  detail: Detail;
  unfolded: readonly string[];
}

export function fold(story: Story, { detail, unfolded }: Folding, pinned?: Step): Picture {
  const ranked = story.steps.toSorted((one, other) => other.score - one.score);
  const drawn = new Set<Step>();
  /** Draws each step with its path to the start, if there is room. False if one did not fit. */
  function draw(steps: Step[], budget: number): boolean {
    for (const step of steps) {
      const missing = pathToStart(step).filter((onPath) => !drawn.has(onPath));
      if (missing.length > 0 && drawn.size + missing.length > budget) return false;
      for (const onPath of missing) drawn.add(onPath);
    }
    return true;
  }

  // Room is kept for the pinned step, so that whatever is chosen can be seen.
  const limit = MOST_DRAWN - (pinned ? pathToStart(pinned).length : 0);
  let fits = draw(
    ranked.filter((step) => step.node.start),
    limit,
  );
  const signal = ranked.filter((step) => !step.node.noise);
  if (detail === "story") {
    draw(
      signal.filter((step) => signal.length <= SMALL_STORY || step.score >= STORY_SCORE),
      STORY_BUDGET,
    );
    draw(handlersOf(drawn, story.links), STORY_BUDGET);
    draw(signal, SHORTEST_STORY);
  } else {
    fits &&= draw(signal, limit) && (detail === "more" || draw(ranked, limit));
  }

  const groups = gather(ranked, drawn);
  for (const group of groups) {
    if (unfolded.includes(group.key) && !draw(group.members, limit)) fits = false;
  }
  if (pinned) draw([pinned], MOST_DRAWN);
  for (const group of groups)
    group.folded = group.members.filter((step) => !drawn.has(step)).length;

  const links = story.links.filter((link) => drawn.has(link.source) && drawn.has(link.target));
  const foldedLinks = detail === "story" ? findAsides(links) : [];
  return {
    steps: story.steps.filter((step) => drawn.has(step)),
    links: links.filter((link) => !foldedLinks.includes(link)),
    foldedLinks,
    groups,
    overflowed: !fits,
  };
}

/** The processes that filled, or read, the drawn files and sockets: without them those are unexplained. */
function handlersOf(drawn: Set<Step>, links: Link[]): Step[] {
  return links
    .filter((link) => link.edges.some(movesData))
    .flatMap(({ source, target }) =>
      source.via === target ? source : target.via === source ? target : [],
    )
    .filter(({ node, via }) => !node.noise && via && drawn.has(via) && via.node.kind !== "process")
    .sort((one, other) => other.score - one.score);
}

/** A shell creates the file that its child then writes. The child's link tells that well enough. */
function findAsides(links: Link[]): Link[] {
  const into = groupBy(
    links.filter((link) => link.edges.some(movesData)),
    (link) => link.target,
  );
  return links.filter(
    (link) =>
      !isOnBestPath(link) &&
      link.returning.length === 0 &&
      link.edges.every((edge) => edge.action === "create") &&
      into.has(link.target),
  );
}

function gather(steps: Step[], drawn: Set<Step>): Group[] {
  const groups = new Map<string, Group>();
  for (const step of steps) {
    if (drawn.has(step)) continue;
    const anchor = pathToStart(step).find((onPath) => drawn.has(onPath)) ?? null;
    const reason = step.node.noise ?? "minor";
    const key = `${anchor?.id ?? ""}.${reason}`;
    const group = groups.get(key) ?? { key, anchor, reason, members: [], folded: 0 };
    group.members.push(step);
    groups.set(key, group);
  }
  return [...groups.values()];
}

export function groupsByAnchor(picture: Picture): Map<Step | null, Group[]> {
  return groupBy(picture.groups, (group) => group.anchor);
}
