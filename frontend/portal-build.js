/** Builds the verification portal as one HTML file, which needs no other and may fetch none. */
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import react from "@vitejs/plugin-react";
import { build } from "vite";

const PACKAGE = /^[^\0].*node_modules\/(?:@[^/]+\/)?[^/]+/;

export function portal(fonts) {
  return {
    name: "portal",
    async generateBundle() {
      const page = await bundle("src/portal/main.tsx", true);
      // Left readable, for a checker who wants to see what it does.
      const verifier = await bundle("src/portal/worker.ts", false);
      const packages = [
        ...page.packages,
        ...verifier.packages,
        ...fonts.map((font) => `node_modules/${font}`),
      ];
      const parts = {
        policy: policyFor(page),
        icon: `data:image/svg+xml;base64,${readFileSync("src/ui/logo.svg", "base64")}`,
        style: `<style>${page.style}</style>`,
        verifier: `<script id="verifier" type="text/plain">${verifier.script}</script>`,
        script: `<script>${page.script}</script>`,
        licences: `<script type="text/plain">\n${inScript(licencesOf(packages))}</script>`,
      };
      const template = readFileSync("src/portal/page.html", "utf8");
      const source = template.replace(/\{\{(\w+)\}\}/g, (_, name) => parts[name]);
      this.emitFile({ type: "asset", fileName: "verify.html", source });
    },
  };
}

async function bundle(input, minify) {
  const { output } = await build({
    configFile: false,
    logLevel: "warn",
    plugins: [react()],
    build: {
      write: false,
      minify,
      cssCodeSplit: false,
      modulePreload: false,
      assetsInlineLimit: () => true,
      rolldownOptions: { input, output: { format: "iife" } },
    },
  });
  const [{ code, moduleIds }] = output;
  return {
    script: inScript(code),
    style: output.find(({ fileName }) => fileName.endsWith(".css"))?.source,
    packages: moduleIds.flatMap((id) => PACKAGE.exec(id) ?? []),
  };
}

/** HTML would take either of these for markup, even inside a string. */
function inScript(text) {
  return text.replace(/<(?=\/script|!--)/gi, "\\x3c");
}

/** The worker is made from a blob, and so inherits this. */
function policyFor({ script, style }) {
  const hash = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  return [
    "default-src 'none'",
    `script-src ${hash(script)}`,
    `style-src ${hash(style)}`,
    "worker-src blob:",
    "font-src data:",
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
}

/** The file travels alone, so it carries the licences of all that is in it. */
function licencesOf(folders) {
  const texts = [...new Set(folders)].map((folder) => {
    const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
    const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
    if (!file) throw new Error(`${name} has no licence file to put in the portal.`);
    return `${name} ${version}\n\n${readFileSync(`${folder}/${file}`, "utf8")}\n`;
  });
  return ["Sealtrace is under the Apache License 2.0. It includes:\n", ...texts.sort()].join("\n");
}
