/** A rule's explanation, from the server, behind the code of each diagnostic. */

import { commands, type Diagnostic, type Disposable, Uri, window, workspace } from "vscode";
import { registerCommand } from "./commands";
import { RULE, type Rule } from "./protocol";
import type { Session } from "./session";

const COMMAND = "newtonLsp.explainRule";
const SCHEME = "newton-lsp-rule";

export function linkCode(diagnostic: Diagnostic): Diagnostic {
  const value = diagnostic.code;
  if (typeof value === "string") {
    diagnostic.code = { value, target: Uri.from({ scheme: "command", path: COMMAND, query: JSON.stringify([value]) }) };
  }
  return diagnostic;
}

export function registerRulePages(session: Session): Disposable[] {
  async function ruleFor(code: string): Promise<Rule> {
    const rule = await (await session.connection()).sendRequest<Rule | null>(RULE, { code });
    if (!rule) throw new Error(`There is no rule ${code}.`);
    return rule;
  }

  async function explain(given?: string): Promise<void> {
    const code =
      given ?? (await window.showInputBox({ prompt: "A rule's code or name", placeHolder: "NEWTON.COL.002" }));
    if (!code) return;
    const page = Uri.from({ scheme: SCHEME, path: `/${(await ruleFor(code.trim())).code}.md` });
    try {
      await commands.executeCommand("markdown.showPreviewToSide", page);
    } catch {
      // The built-in Markdown extension can be switched off.
      await window.showTextDocument(page);
    }
  }

  return [
    registerCommand(COMMAND, explain),
    workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: async (page) => (await ruleFor(page.path.slice(1, -".md".length))).markdown,
    }),
  ];
}
