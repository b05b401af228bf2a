import { useEffect, useState } from "react";
import { useAnswer } from "../api/useAnswer";
import logo from "../ui/logo.svg";
import { display } from "../text/display";
import { Notice, State } from "../ui/feedback";
import { Icon } from "../ui/Icon";
import { IconButton } from "../ui/IconButton";
import { setTheme, useTheme } from "../ui/theme";
import type { Files } from "./files";
import { FileSlots } from "./FileSlots";
import { VERDICTS } from "./result/meaning";
import { Outcome } from "./result/Outcome";
import { useCheck } from "./useCheck";
import type { Progress } from "./verifier";
import { checkAlgorithms } from "./verifier/crypto";
import { checkInflating } from "./verifier/inflate";

const TITLE = document.title;
const IS_SERVED = location.protocol !== "file:";

const checkBrowser = () => checkAlgorithms().then(checkInflating);

export function Portal() {
  const browser = useAnswer(checkBrowser);
  const otherTheme = useTheme() === "dark" ? "light" : "dark";
  return (
    <>
      <header className="portal-header row">
        <img src={logo} alt="" />
        <strong className="grow">Sealtrace</strong>
        {IS_SERVED && <SaveLink className="button quiet" />}
        <IconButton
          icon={otherTheme === "dark" ? "moon" : "sun"}
          label={`Use the ${otherTheme} theme`}
          onClick={() => setTheme(otherTheme)}
        />
      </header>
      <main className="page portal">
        <div className="stack tight">
          <h1>
            <span className="screen-only">Check an exhibit</span>
            <span className="print-only">Result of checking a Sealtrace exhibit</span>
          </h1>
          <p className="muted screen-only">
            Find out whether its records are as they were sealed, who sealed them, and by when.
            Nothing is uploaded: the files stay on this computer.
          </p>
        </div>
        {browser.state === "failed" ? <Unfit reason={browser.error.message} /> : <Desk />}
      </main>
      <footer className="page portal muted small">
        <p>
          This page is only as honest as whoever gave it to you. If you do not trust the operator of
          the server, build it from Sealtrace’s source, or check the exhibit again with{" "}
          <code>sealtrace-verify</code>, a separate program that shares no code with it.
        </p>
      </footer>
    </>
  );
}

function SaveLink({ className }: { className: string }) {
  return (
    <a className={className} href="/verify.html" download>
      <Icon name="download" />
      Save this page to use offline
    </a>
  );
}

function Unfit({ reason }: { reason: string }) {
  if (isSecureContext) {
    return (
      <State icon="alert" tone="danger" title="This browser cannot check exhibits">
        <p>{reason}</p>
      </State>
    );
  }
  return (
    <State icon="alert" tone="danger" title="This page cannot check exhibits over plain HTTP">
      <p>
        Browsers give cryptography only to a page that came over HTTPS, or from a file. Open this
        address with https://, or save the page and open the saved file. Over plain HTTP, anyone on
        the way could have changed it.
      </p>
      <SaveLink className="button primary" />
    </State>
  );
}

function Desk() {
  const [files, setFiles] = useState<Files>({ exhibit: null, trust: null });
  const [measurements, setMeasurements] = useState<string[]>([]);
  const check = useCheck(files, measurements);
  const checked = check.state === "done" ? check.checked : null;
  const said =
    checked && `${VERDICTS[checked.result.verdict].name}: ${display(checked.exhibit.name)}`;
  useEffect(() => {
    document.title = said ?? TITLE;
  }, [said]);
  return (
    <>
      <FileSlots files={files} onChange={setFiles} />
      <p className="visually-hidden" role="status">
        {check.state === "working" ? "Checking the exhibit" : said}
      </p>
      {check.state === "working" && <Working {...check.progress} />}
      {check.state === "failed" && <Notice tone="danger">{check.error.message}</Notice>}
      {checked && <Outcome checked={checked} onMeasurements={setMeasurements} />}
    </>
  );
}

function Working({ doing, done }: Progress) {
  return (
    <label className="card card-body stack">
      <span className="row spread">
        {doing}
        <span className="muted number">{Math.floor(100 * done)}%</span>
      </span>
      <progress value={done} />
    </label>
  );
}
