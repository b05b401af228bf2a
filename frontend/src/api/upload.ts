import { address } from "./address";
import { refusal } from "./problem";
import type { ImportOptions, ImportReport } from "./types";

/** Imports files. It uses XMLHttpRequest because `fetch` cannot report an upload's progress. */
export function upload(
  files: File[],
  options: ImportOptions,
  onSent: (fraction: number) => void,
  signal: AbortSignal,
): Promise<ImportReport> {
  const body = new FormData();
  for (const file of files) body.append("files", file);
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", address("/api/v1/imports", options));
    request.responseType = "json";
    request.upload.onprogress = (event) => onSent(event.loaded / event.total);
    request.onload = () => {
      if (request.status < 300) resolve(request.response as ImportReport);
      else reject(refusal(request.status, request.response));
    };
    request.onerror = request.onabort = () =>
      reject(
        new Error(
          "The upload broke off; check that the files are readable and that the server is running.",
        ),
      );
    signal.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}
