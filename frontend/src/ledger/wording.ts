/** Ledger entries in plain words. `{name}` stands for one of the entry's details. */
import type { LedgerEntry } from "../api/types";

const SENTENCES = new Map(
  Object.entries({
    "alert.acknowledge": "Acknowledged alert {alert}: {reason}",
    "alert.clear": "Cleared alert {alert}, whose cause proved harmless",
    "alert.raise": "Raised alert {alert}, with the verdict {verdict}",
    "api-token.create": "Made the API token {name} for {user}",
    "api-token.revoke": "Revoked the API token {name} of {user}",
    "attestation.collateral": "Added collateral for the platforms {fmspc}",
    "attestation.policy": "Changed which enclaves and platforms are accepted",
    "attestation.source": "Set the source of collateral to {url}",
    "audits.roster": "Signed a roster of {hosts} hosts that audit each other",
    "audits.settings": "Changed how hosts audit each other",
    "authority.remove": "Removed the time-stamp authority {server}",
    "authority.set": "Chose the time-stamp authority {server}",
    backup: "Began a backup",
    "backup.finish": "Finished a backup",
    "case.create": "Opened case {case}: {title}",
    "case.edit-note": "Edited a note in case {case}",
    "case.export": "Exported case {case} as {format}",
    "case.hold": "Held the evidence of case {case} again",
    "case.note": "Wrote a note in case {case}",
    "case.pin": "Pinned {what} in case {case}",
    "case.release": "Released the evidence of case {case}: {reason}",
    "case.remove-note": "Removed a note in case {case}",
    "case.rename": "Renamed case {case} to {title}",
    "case.status": "Marked case {case} as {status}",
    "case.summary": "Edited the summary of case {case}",
    "case.tag": "Set the tags of case {case} to {tags}",
    "case.tag-pin": "Set the tags of {what} in case {case} to {tags}",
    "case.unpin": "Unpinned {what} in case {case}",
    "channel.add": "Added the channel {name}",
    "channel.change": "Changed the channel {name}",
    "channel.remove": "Removed the channel {name}",
    "checkpoint.stamp": "Had the first {size} entries time-stamped by {authority}",
    "classified.add": "Classified {pattern} as {label}",
    "classified.change": "Changed classification {classification}, labelled {label}",
    "classified.copies": "Listed the copies of {path}",
    "classified.remove": "Removed the classification of {pattern}",
    damaged: "This entry’s bytes cannot be read",
    detect: "Ran {rules} rules over history",
    "detection.triage": "Marked {hits} hits as {status}",
    "deviation.acknowledge": "Acknowledged deviation alert {deviation_alert}: {reason}",
    "deviation.raise": "Raised deviation alert {deviation_alert}",
    "deviation.show": "Looked at deviation {group}",
    "deviation.watch": "Chose which deviations raise an alert",
    diffusion: "Followed the spread of {path}",
    path: "Looked for a path between two nodes",
    "exception.add": "Added exception {exception}, which covered {hits} hits: {reason}",
    "exception.remove": "Removed exception {exception}",
    "exception.try": "Previewed an exception",
    "escape.acknowledge": "Acknowledged escape alert {escape_alert}: {reason}",
    "escape.raise": "Raised escape alert {escape_alert}, on the data of {label}",
    "exhibit.create": "Made the exhibit {title}",
    "exhibit.preview": "Previewed an exhibit",
    export: "Downloaded the original of {path}",
    "feed.credential": "Made {type} {credential} for the feed {feed}",
    "feed.revoke": "Revoked {type} {credential} of the feed {feed}",
    "forwarding.add": "Began to forward to {destination}, as {name}",
    "forwarding.change": "Changed the forwarder {name}",
    "forwarding.remove": "Removed the forwarder {name}",
    "hold.add": "Added legal hold {hold}: {reason}",
    "hold.release": "Released legal hold {hold}: {reason}",
    "host.challenge": "Sent a challenge",
    "host.enrol": "Enrolled {host} with token {token}",
    "host.retire": "Retired {host}: {reason}",
    "host.revoke": "Revoked the key of {host} from block {from_block}: {reason}",
    import: "Imported logs",
    "keys.export": "Exported the trust file",
    "ledger.key": "Recorded the key that signs this ledger",
    "host.tpm": "Recorded the TPM of {host}, from block {block}",
    "monitor.acknowledge": "Acknowledged monitor alert {monitor_alert}: {reason}",
    "monitor.mute": "Muted users’ monitors, as mute {mute}: {reason}",
    "monitor.raise": "Raised monitor alert {monitor_alert}, on a hit of {monitor}",
    "monitor.unmute": "Ended mute {mute}",
    "log.conflict": "Kept proof that a host signed two blocks with one number",
    "log.forged": "Kept a block that was signed with the wrong key",
    "log.head": "Recorded that a log ends after {blocks} blocks",
    "log.lost": "Recorded that blocks {first} to {last} never arrived",
    "log.prune": "Deleted blocks {first} to {last}, as retention asks",
    "log.recover":
      "Recovered the log of {host} from its peers: {added} blocks added, {repaired} repaired",
    "maintenance.add": "Added maintenance window {window} for {hosts}: {reason}",
    "maintenance.end": "Ended maintenance window {window}",
    "oidc.remove": "Removed single sign-on with {issuer}",
    "oidc.set": "Set up single sign-on with {issuer}",
    restore: "Restored the server from a backup",
    "masking.change": "Changed the masking of secrets",
    "saved-search.add": "Saved the search {name}",
    "saved-search.change": "Changed the saved search {name}",
    "saved-search.delete": "Deleted the saved search {name}",
    "rules.disable": "Disabled {count} rules",
    "rules.enable": "Enabled {count} rules",
    "rules.install": "Installed {added} new rules and {changed} changed ones",
    "rules.remove": "Removed {count} rules",
    scrub: "Scrubbed the evidence, with the verdict {verdict}",
    search: "Searched for {query}",
    "search.export": "Began to export {events} events as {format}",
    "search.exported": "Finished the export of entry {export}",
    "search.tail": "Followed {query} as events arrived",
    "search.values": "Listed values of {field}",
    sweep: "Swept for {indicators} indicators",
    "sessions.list": "Listed the login sessions",
    "sessions.show": "Read login session {session} of {host}",
    "settings.change": "Changed {name} from {old} to {new}",
    "sign-in": "Signed in by {method} from {address}",
    "sign-in.fail": "Failed to sign in from {address}",
    "sign-in.flood": "Failed to sign in {failures} more times",
    "sign-out": "Signed out",
    "stamp.export": "Saved the time stamp of entry {stamp}",
    "templates.learn": "Learned templates from the history of {host}",
    "templates.offer": "Offered template set {set} to {host}",
    "templates.review": "Approved template set {set}",
    "templates.store": "Stored template set {set}, named {name}",
    "templates.try": "Tried templates on the history of {host}",
    "templates.withdraw": "Withdrew the templates of {host}",
    "token.create": "Made enrolment token {token}",
    "token.revoke": "Revoked enrolment token {token}",
    trace: "Traced {direction}",
    "user.add": "Added {user} as {role}",
    "user.disable": "Disabled the account of {user}",
    "user.enable": "Enabled the account of {user}",
    "user.password": "Set the password of {user}",
    "user.reset": "Reset the password of {user}",
    "user.role": "Changed the role of {user} from {before} to {role}",
  }),
);

export interface Worded {
  /** Our own words at even places, and the entry's at odd ones. */
  parts: string[];
  /** The details that the sentence leaves out. */
  rest: [name: string, value: string][];
}

function inWords(value: unknown): string {
  if (value === null || value === undefined) return "none";
  if (Array.isArray(value)) return value.map(inWords).join(", ");
  return typeof value === "string" ? value : JSON.stringify(value);
}

export function worded({ kind, details }: Pick<LedgerEntry, "kind" | "details">): Worded {
  const isOfFeed = kind === "import" && "feed" in details;
  const sentence = isOfFeed ? "Began a log of the feed {feed}" : SENTENCES.get(kind);
  const template = (sentence ?? "Recorded an entry").split(/\{(\w+)\}/);
  const used = template.filter((_, place) => place % 2);
  return {
    parts: template.map((part, place) => (place % 2 ? inWords(details[part]) : part)),
    rest: Object.entries(details)
      .filter(([name, value]) => !used.includes(name) && value !== null && value !== "")
      .map(([name, value]) => [name, inWords(value)]),
  };
}
