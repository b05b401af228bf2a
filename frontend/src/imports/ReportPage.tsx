import { useCallback } from "react";
import { address } from "../api/address";
import { getImport, originalUrl } from "../api/client";
import type { ImportReport } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { ExhibitButton } from "../exhibits/offers";
import { Link } from "../routing/Link";
import { display } from "../text/display";
import { bytes, count, duration, moment, span } from "../text/format";
import { Logged } from "../text/Logged";
import { Awaited, Notice } from "../ui/feedback";
import { Icon } from "../ui/Icon";
import { Card, Facts } from "../ui/layout";
import { useUser } from "../ui/session";
import { useTitle } from "../ui/useTitle";
import { HostReport } from "./HostReport";
import { UnparsedLines } from "./UnparsedLines";

export function ReportPage({ id }: { id: string }) {
  useTitle("Import report");
  const answer = useAnswer(useCallback((signal: AbortSignal) => getImport(id, signal), [id]));
  return (
    <div className="page">
      <Awaited answer={answer}>{(report) => <Report report={report} />}</Awaited>
    </div>
  );
}

function Report({ report }: { report: ImportReport }) {
  const { first, last } = report;
  return (
    <>
      <header className="row">
        <div className="grow">
          <h1>Import report</h1>
          <p className="muted">
            Imported {moment(report.imported_at)}
            {first && last && ` · covers ${span(first, last)}`}
          </p>
        </div>
        <Link className="button" to={address("/search", { from: first, to: last })}>
          <Icon name="search" />
          Search this period
        </Link>
        <ExhibitButton of={{ kind: "range", log: report.id }} />
        <Link className="button primary" to="/">
          See what looks bad
          <Icon name="forward" />
        </Link>
      </header>
      <Facts
        as="figures"
        of={{
          "New events": count(report.events),
          "Of them reconstructed": report.reconstructed > 0 ? count(report.reconstructed) : null,
          Hosts: count(report.hosts.length),
          "Time covered": first && last && duration(first, last),
          Duplicates: count(report.duplicates),
          "Unparsed lines": count(report.unparsed),
        }}
      />
      {report.assumptions.length > 0 && (
        <Notice tone="warning">
          <strong>What was assumed or read around</strong>
          {report.assumptions.map((assumption) => (
            <Logged key={assumption} variant="prose" text={assumption} />
          ))}
        </Notice>
      )}
      {report.hosts.map((host) => (
        <HostReport key={host.name} host={host} />
      ))}
      <Files files={report.files} />
      {report.skipped.length > 0 && <Skipped skipped={report.skipped} />}
      {report.unparsed > 0 && <UnparsedLines id={report.id} total={report.unparsed} />}
    </>
  );
}

function Files({ files }: Pick<ImportReport, "files">) {
  const canDownload = useUser().sees_secrets;
  return (
    <Card title="Files" hint="Hashed and sealed as they were received.">
      <table className="table">
        <thead>
          <tr>
            <th>File</th>
            <th>SHA-256</th>
            <th className="number">Size</th>
            {canDownload && <th className="number">Original</th>}
          </tr>
        </thead>
        <tbody>
          {files.map(({ id, path, sha256, size }) => (
            <tr key={id}>
              <td>
                <Logged text={path} />
              </td>
              <td>
                <code className="hash">{sha256}</code>
              </td>
              <td className="number">{bytes(size)}</td>
              {canDownload && (
                <td className="number">
                  <a href={originalUrl(id)} download aria-label={`Download ${display(path)}`}>
                    Download
                  </a>
                </td>
              )}
            </tr>
          ))}
        </tbody>
      </table>
      {!canDownload && (
        <footer className="muted">
          An original file cannot be masked, and your role may not see secrets. Ask an admin to
          download it.
        </footer>
      )}
    </Card>
  );
}

function Skipped({ skipped }: Pick<ImportReport, "skipped">) {
  return (
    <Card title="Skipped files" hint="No events were read from these.">
      <div className="long-table" tabIndex={0}>
        <table className="table">
          <thead>
            <tr>
              <th>File</th>
              <th>Why</th>
            </tr>
          </thead>
          <tbody>
            {skipped.map(({ path, reason }, position) => (
              <tr key={position}>
                <td>
                  <Logged text={path} />
                </td>
                <td>
                  <Logged variant="prose" text={reason} />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Card>
  );
}
