/** Builds newton-lsp.vsix: the bundled client and preview, and a wheel of the server for it to install. */

import { createVSIX } from "@vscode/vsce";
import { buildSync } from "esbuild";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";

const EXTENSION = path.resolve(__dirname, "..");
const DIST = path.join(EXTENSION, "dist");

function bundle(): void {
  const common = { absWorkingDir: EXTENSION, outdir: DIST, bundle: true, minify: true, metafile: true } as const;
  const client = buildSync({
    ...common,
    entryPoints: ["src/extension.ts"],
    platform: "node",
    target: "node20",
    external: ["vscode"],
  });
  const page = buildSync({
    ...common,
    entryPoints: ["preview/page.ts", "preview/page.css", "preview/page.html"],
    loader: { ".html": "copy" },
    target: "chrome122",
  });
  const packages = Object.keys({ ...client.metafile.inputs, ...page.metafile.inputs }).flatMap(
    (input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? [],
  );
  fs.writeFileSync(path.join(DIST, "third-party-notices.txt"), [...new Set(packages)].sort().map(notice).join("\n\n"));
}

/** The licences of the bundled packages ask that their text goes with each copy. */
function notice(folder: string): string {
  const licences = fs.readdirSync(path.join(EXTENSION, folder)).filter((name) => /^licen[cs]e/i.test(name));
  const texts = licences.map((name) => fs.readFileSync(path.join(EXTENSION, folder, name), "utf8"));
  return [`== ${folder.replace(/^.*node_modules\//, "")} ==`, ...texts].join("\n\n");
}

function buildWheel(): void {
  const python = process.env.PYTHON || (process.platform === "win32" ? "python" : "python3");
  const args = ["-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", DIST, path.resolve(EXTENSION, "../..")];
  // npm changes folder, and a relative $PYTHON starts where npm was called.
  execFileSync(python, args, { cwd: process.env.INIT_CWD, stdio: "inherit" });
}

fs.rmSync(DIST, { recursive: true, force: true });
bundle();
buildWheel();
void createVSIX({
  cwd: EXTENSION,
  packagePath: path.join(EXTENSION, "newton-lsp.vsix"),
  dependencies: false,
  allowMissingRepository: true,
  skipLicense: true,
});
