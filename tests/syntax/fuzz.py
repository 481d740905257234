"""Fuzz the parser against OpenUSD's verdict, with atheris: python -m tests.syntax.fuzz FINDINGS_DIR [libFuzzer flags]

Inputs that fail a check are written to FINDINGS_DIR, at most a few of each kind, and the run goes on.
"""

import random
import re
import sys
import traceback
from collections import Counter
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["newton_lsp"]):
    from newton_lsp.syntax.document import Document
    from newton_lsp.syntax.errors.findings import SYNTAX

from tests.syntax.oracle import HEADER, SAMPLE, assert_as_fresh, assert_well_formed, in_prim, opened, random_edit

KEPT_OF_EACH_KIND = 3
seen = Counter()


def disagreement(source):
    document = Document.parse(source)
    assert_well_formed(document)
    errors = [finding for finding in document.findings if finding.code == SYNTAX]
    if errors and opened(source):
        return "false-error-" + re.sub(r'`.*?`|".*?"|<.*?>|[^a-z]', "", errors[0].message)[:40]
    start, end, new = random_edit(random.Random(source), source)
    assert_as_fresh(document.edit(start, end, new)[0], source[:start] + new + source[end:])
    return None


def test_one_input(data):
    source = data.decode("utf-8", "ignore").replace("\0", "")
    try:
        kind = disagreement(source)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        kind = f"{type(error).__name__}-{frame.name}-{frame.lineno}"
    if kind:
        seen[kind] += 1
        if seen[kind] <= KEPT_OF_EACH_KIND:
            (findings / f"{kind}-{seen[kind]}.usda").write_bytes(source.encode())


def mutate(data, max_size, seed):
    """Half the time an edit in USDA's own words, which bytewise mutation rarely finds."""
    if seed % 2:
        return atheris.Mutate(data, max_size)
    source = data.decode("utf-8", "ignore")
    start, end, new = random_edit(random.Random(seed), source)
    return (source[:start] + new + source[end:]).encode()[:max_size]


if __name__ == "__main__":
    findings = Path(sys.argv[1])
    seeds = findings / "corpus"
    seeds.mkdir(parents=True, exist_ok=True)
    lines = SAMPLE.splitlines()
    forms = [SAMPLE, *map(in_prim, lines), *(f'{HEADER}def "a" (\n{line}\n) {{}}\n' for line in lines)]
    for number, form in enumerate(forms):
        (seeds / f"seed{number}").write_bytes(form.encode())
    atheris.Setup([sys.argv[0], str(seeds), *sys.argv[2:]], test_one_input, custom_mutator=mutate)
    atheris.Fuzz()
