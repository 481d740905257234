"""Finds the numbers that no engine can simulate as they are written."""

import math
from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Severity, Subject
from newton_lsp.model.places import Places
from newton_lsp.model.trials.results import REFUSED
from newton_lsp.physics.attributes.declarations import declaration_on, is_physics
from newton_lsp.physics.bodies.mass import MASS_API


def invalid_values(places: Places) -> Iterator[Finding]:
    """Report each NaN, and each mass property out of its range.

    An engine puts a number of its own in the place of many of these, so a trial would pass another robot.
    """
    catalog = places.scene.catalog
    for prim in places.scene.prims():
        for name in prim.opinions if prim.live else ():
            declared = declaration_on(catalog, prim.kind, name)
            if not declared or not is_physics(catalog, declared) or not (declared.bare or name in prim.kind.properties):
                continue
            value = prim.get(name)
            if not isinstance(value, float | tuple) or value == declared.default:
                continue
            for number in value if isinstance(value, tuple) else (value,):
                if math.isnan(number) or (declared.schema == MASS_API and not declared.accepts(number)):
                    message = f"{name} holds {number:g}, which cannot be simulated as it is written; correct it"
                    yield places.finding(REFUSED, Severity.ERROR, prim.path, message, name, subject=Subject.ANY_RULE)
                    break
