"""`check --fix-layer`: repairs one asset by overrides in a file of their own, and then checks that file."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace

from newton_lsp.base.counting import count
from newton_lsp.base.files import location_of, real_path, stamp_of
from newton_lsp.cli.rows import ReportRow, shown_name
from newton_lsp.syntax.text import encode
from newton_lsp.workers.supervisor import WorkerError
from newton_lsp.workspace.batch.diffs import unified_diff
from newton_lsp.workspace.batch.one_file import FileReport, Job
from newton_lsp.workspace.batch.run import check_files
from newton_lsp.workspace.batch.saving import write_file
from newton_lsp.workspace.fix_layer import FixLayer, UnfitFixLayer, fill_fix_layer, open_fix_layer
from newton_lsp.workspace.workspace import Workspace


def check_with_fix_layer(
    job: Job[ReportRow], workspace: Workspace, name: str
) -> tuple[FileReport[ReportRow], list[str]]:
    """Write or preview the fix layer, and return its report with remarks on what it lacks. Raises `UnfitFixLayer`."""
    path, stamp = real_path(name), stamp_of(name)
    asset = _root_among({each: job.names[each] for each in job.names if each != path}, workspace)
    try:
        original = open_fix_layer(workspace, name, asset)
        layer = fill_fix_layer(workspace, original, job.unsafe)
    except WorkerError as error:
        raise UnfitFixLayer(f"was not written, because the worker that reads {asset} {error}") from None
    assert original.document and layer.buffer.document
    before, after = encode(str(original.document.text)) if stamp else b"", encode(str(layer.buffer.document.text))
    if before != after and not job.diff:
        try:
            write_file(path, after, stamp)
        except OSError as error:
            raise UnfitFixLayer(f"cannot be written: {error.strerror}") from None
    check = replace(job, names={path: name}, stand_ins={path: layer.buffer}, fix=False, shows_fixes=False)
    (report,) = check_files(check, workspace, lambda: None)
    # The remarks say what became of each fix.
    report.diagnostics = [(key, row._replace(fixes=())) for key, row in report.diagnostics]
    report.fixed, report.diff = layer.fixed, unified_diff(name, before, after) if job.diff else b""
    return report, list(_remarks(layer, name))


def _root_among(names: Mapping[str, str], workspace: Workspace) -> str:
    """Return the name of the one file that none of the others includes."""
    reach, settings_for = workspace.analyzer.includers.reach, workspace.configuration.settings_for
    included = {layer for each in map(location_of, names.values()) for layer in reach(each, settings_for(each))}
    roots = [name for path, name in names.items() if path not in included]
    if len(roots) != 1:
        found = f"these paths have {len(roots)}, such as {roots[0]} and {roots[1]}" if roots else "none was given"
        raise UnfitFixLayer(f"needs the root layer of one other asset to lie over, but {found}")
    return roots[0]


def _remarks(layer: FixLayer, name: str) -> Iterator[str]:
    for finding, title, reason in layer.omissions:
        place = f"{shown_name(finding.site.layer)} <{finding.site.address.path}>"
        yield f'Not in {os.path.basename(name)}: "{title}" for {finding.code} in {place}, because {reason}.'
    if layer.unsafe_left:
        yield f"With --unsafe-fixes, {count(layer.unsafe_left, 'more finding')} would get a fix."
