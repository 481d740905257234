"""The baseline on the command line: recording it, and saying which of its entries no longer apply."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from newton_lsp.base.counting import count
from newton_lsp.base.files import real_path, stamp_of
from newton_lsp.cli.rows import ReportRow, shown_name
from newton_lsp.workspace.baseline import BadBaseline, Baseline, BaselineEntry, baseline_bytes, read_baseline
from newton_lsp.workspace.batch.one_file import FileReport
from newton_lsp.workspace.batch.saving import write_file
from newton_lsp.workspace.configuration import Configuration
from newton_lsp.workspace.unchecked import LEFT_OUT, UNCHECKED

_ENTRIES_LISTED = 10


class Coverage:
    """What one run of `check` found, and which entries of a baseline it was able to find."""

    def __init__(
        self, reports: Sequence[FileReport[ReportRow]], paths: Sequence[str], configuration: Configuration
    ) -> None:
        self.found = [
            BaselineEntry(identity, report.path)
            for report in reports
            for row in report.shown
            if not row.is_unchecked
            for identity in row.identities
        ]
        self._codes = {report.path: report.checked_codes for report in reports}
        self._folders = [real_path(path) for path in paths if os.path.isdir(path)]
        self._configuration = configuration

    def covers(self, entry: BaselineEntry) -> bool:
        """Return whether the run would have had this entry's finding, if it were still there."""
        if entry.shown_in in self._codes:
            return entry.identity.code in self._codes[entry.shown_in]
        in_checked_folder = any(PurePath(entry.shown_in).is_relative_to(folder) for folder in self._folders)
        return in_checked_folder and (
            not os.path.exists(entry.shown_in) or self._configuration.excludes(entry.shown_in)
        )

    def not_found(self, baseline: Baseline) -> Iterator[BaselineEntry]:
        left = Counter(entry.identity for entry in self.found)
        for entry in baseline.entries:
            left[entry.identity] -= 1
            if left[entry.identity] < 0:
                yield entry


class Recording:
    """One use of `--write-baseline`. Making it raises `BadBaseline` if the file holds anything else."""

    def __init__(self, name: str) -> None:
        self._name, self._path = name, real_path(name)
        self._stamp = stamp_of(self._path)
        if not os.path.isdir(os.path.dirname(self._path)):
            raise BadBaseline(f"the baseline {name} cannot be written: its folder does not exist")
        is_new = self._stamp is None or (os.path.isfile(name) and not os.path.getsize(name))
        self._old = Baseline(name) if is_new else read_baseline(name)

    def write(self, coverage: Coverage) -> str:
        """Record what the run found, keep the entries that it could not judge, and return a line that says so."""
        kept = [entry for entry in coverage.not_found(self._old) if not coverage.covers(entry)]
        try:
            write_file(self._path, baseline_bytes(self._path, [*coverage.found, *kept]), self._stamp)
        except OSError as error:
            raise BadBaseline(f"the baseline {self._name} was not written: {error.strerror}") from None
        others = f", and kept {len(kept)} that this run did not check" if kept else ""
        return f"Recorded {count(len(coverage.found), 'finding')} in {self._name}{others}."


def outdated_entries(baseline: Baseline, coverage: Coverage) -> Iterator[str]:
    """Yield the lines that report the entries whose findings are gone."""
    gone = [
        entry.identity
        for entry in coverage.not_found(baseline)
        if coverage.covers(entry) and entry.identity.code not in UNCHECKED
    ]
    if not gone:
        return
    entries = f"{count(len(gone), 'entry', 'entries')} of {shown_name(baseline.path)}"
    yield f"{entries} no longer {'applies' if len(gone) == 1 else 'apply'}; run --write-baseline to update it:"
    for layer, prim, name, code in gone[:_ENTRIES_LISTED]:
        yield f"  {code} {shown_name(layer)} <{prim}> {name}".rstrip()
    if len(gone) > _ENTRIES_LISTED:
        yield f"  and {len(gone) - _ENTRIES_LISTED} more"


def hidden_by_baseline(rows: Sequence[ReportRow], baselines: Sequence[Baseline]) -> Iterator[str]:
    """Yield a line for each way in which the known findings leave something unchecked."""
    known = [row for row in rows if row.is_known]
    if left_out := sum(row.code in LEFT_OUT for row in known):
        yield f"A part of an asset was not checked, because of {count(left_out, 'finding')} in the baseline."
    with_folded = frozenset().union(*(baseline.with_folded for baseline in baselines))
    if any(len(row.identities) > 1 and row.identities[0] in with_folded for row in known):
        yield "The baseline has only the first place of a folded finding, and accepts new ones; run --write-baseline."
