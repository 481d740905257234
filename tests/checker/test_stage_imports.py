import grimp


def test_the_stage_modules_form_no_import_cycle():
    """import-linter is set to pass over imports under TYPE_CHECKING, and those count here."""
    graph = grimp.build_graph("newton_lsp", cache_dir=None)
    assert graph.nominate_cycle_breakers("newton_lsp.stage") == set()
