/**
 * Recognises diagnostics that the editor already shows. Setting them again would cancel a Quick Fix that is on its way,
 * and VS Code would then say that there are no code actions.
 */

import { type Diagnostic, type Uri, workspace } from "vscode";

export class Repeats {
  private readonly shown = new Map<string, string>();

  isRepeat(uri: Uri, diagnostics: Diagnostic[]): boolean {
    const key = uri.toString();
    const document = workspace.textDocuments.find((each) => each.uri.toString() === key);
    const last = this.shown.get(key);
    this.shown.delete(key);
    if (!document || !diagnostics.length) return false;
    const state = JSON.stringify([document.version, diagnostics.map((each) => Object.entries(each))]);
    this.shown.set(key, state);
    return state === last;
  }

  forget(): void {
    this.shown.clear();
  }
}
