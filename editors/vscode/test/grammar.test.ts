/** The grammar, run by the engine that VS Code runs it with. */

import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { before, test } from "node:test";
import { createOnigScanner, createOnigString, loadWASM } from "vscode-oniguruma";
import { type IGrammar, INITIAL, parseRawGrammar, Registry } from "vscode-textmate";

let grammar: IGrammar;

before(async () => {
  await loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const file = path.join(__dirname, "../syntaxes/usda.tmLanguage.json");
  const registry = new Registry({
    onigLib: Promise.resolve({ createOnigScanner, createOnigString }),
    loadGrammar: () => Promise.resolve(null),
  });
  grammar = await registry.addGrammar(parseRawGrammar(fs.readFileSync(file, "utf8"), file));
});

/** Each scoped token as "text: the first two parts of its innermost scope". */
function tokens(text: string): string[] {
  let state = INITIAL;
  return text.split("\n").flatMap((line) => {
    const result = grammar.tokenizeLine(line, state);
    state = result.ruleStack;
    return result.tokens.flatMap(({ startIndex, endIndex, scopes }) => {
      const scope = scopes.slice(1).at(-1)?.split(".", 2).join(".");
      return scope && scope !== "keyword.operator" ? [`${line.slice(startIndex, endIndex)}: ${scope}`] : [];
    });
  });
}

const CASES: Record<string, string[]> = {
  "#usda 1.0\n#usda 1.0": ["#usda 1.0: keyword.control", "#usda 1.0: comment.line"],
  "def Xform": ["def: keyword.control", "Xform: entity.name"],
  "uniform token[] größe:2": [
    "uniform: storage.modifier",
    "token: storage.type",
    "[]: storage.type",
    "größe:2: variable.other",
  ],
  "float class:def.timeSamples = {1: -1e-3, 2: None}": [
    ...["float: storage.type", "class:def: variable.other", ".timeSamples: keyword.other"],
    ...["1: constant.numeric", "-1e-3: constant.numeric", "2: constant.numeric", "None: constant.language"],
  ],
  "double info = -inf": ["double: storage.type", "info: variable.other", "-inf: constant.numeric"],
  "prepend references = @http://a/b#c.usda@</A{v=x}B>": [
    ...["prepend: keyword.other", "references: entity.other"],
    ...["@http://a/b#c.usda@: string.other", "</A{v=x}B>: string.other"],
  ],
  "@@@a@b@@@ 1": ["@@@: string.other", "a@b: string.other", "@@@: string.other", "1: constant.numeric"],
  '"#\\"" // x': [
    '": string.quoted',
    "#: string.quoted",
    '\\": constant.character',
    '": string.quoted',
    "// x: comment.line",
  ],
  "'''\ndef\n''' 1": ["''': string.quoted", "def: string.quoted", "''': string.quoted", "1: constant.numeric"],
  "/*\ndef*/1": ["/*: comment.block", "def: comment.block", "*/: comment.block", "1: constant.numeric"],
  "{bezier, 1: 2; post held}": [
    ...["bezier: keyword.other", "1: constant.numeric", "2: constant.numeric"],
    ...["post: keyword.other", "held: keyword.other"],
  ],
};

for (const [text, expected] of Object.entries(CASES)) {
  test(`scopes of ${JSON.stringify(text)}`, () => assert.deepEqual(tokens(text), expected));
}

test("a half-typed string or path ends with its line", () => {
  for (const opening of ['"', "'", "@", "@@@", "<"]) {
    assert.equal(tokens(`x = ${opening}abc\nover`).at(-1), "over: keyword.control", opening);
  }
});

test("a mesh's array of several megabytes is one token", () => {
  const found = tokens(`point3f[] points = [${"(0.125, -1e-05, 3), ".repeat(250_000)}] # end`);
  assert.equal(found.filter((token) => token.endsWith("constant.numeric")).length, 1);
  assert.equal(found.at(-1), "# end: comment.line");
});

// With a quadratic pattern, any one of these would all but hang.
for (const piece of ["a", "a:", "9", " ", "é", "-", ".", '"abc", ', "<a", "@a@ ", "float "]) {
  test(`a very long line of ${JSON.stringify(piece)} is read to its end`, () => {
    assert.equal(tokens(`x = ${piece.repeat(250_000 / piece.length)}> # end`).at(-1), "# end: comment.line");
  });
}
