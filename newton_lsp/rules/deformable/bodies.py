"""Rules on what makes a deformable body: its APIs, and the one geometry that is simulated."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Fix, Related, Site
from newton_lsp.catalog.spelling import looks_like_ours
from newton_lsp.physics.deformable.families import (
    BODY,
    ENABLED,
    FAMILIES,
    KINEMATIC,
    PARTICLES,
    SIM_APIS,
    enclosing_body,
    family_of,
    geometries,
    governing_body,
    has_own_switches,
    is_physx_deformable,
    members,
)
from newton_lsp.physics.mechanisms.mechanism import BODY as RIGID_BODY
from newton_lsp.physics.mechanisms.mechanism import is_fully_composed
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import check, declare, of_applied, rule
from newton_lsp.rules.reporting import error, info, warning
from newton_lsp.stage.types import Prim

_TYPES = {**{family.api: family.type for family in FAMILIES}, PARTICLES: "Points"}

INCOMPLETE = declare(
    "DEFORM.BODY.001",
    "deformable-without-geometry",
    """A deformable body has no simulation geometry.

    `PhysicsDeformableBodyAPI` simulates nothing by itself, and Newton imports nothing for it without a word. The same
    prim or a direct child must be one of these:

    | Prim type | API |
    |---|---|
    | `BasisCurves` | `PhysicsCurvesDeformableSimAPI` |
    | `Mesh` | `PhysicsSurfaceDeformableSimAPI` |
    | `TetMesh` | `PhysicsVolumeDeformableSimAPI` |
    | `Points` | `NewtonPointsDeformableSimAPI` |

    The first three also work without a body. Particles do not.

    Bad:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsDeformableBodyAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }
    ```

    Good:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsDeformableBodyAPI", "PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }
    ```
    """,
)


@check(INCOMPLETE, on=BODY)
def body_without_geometry(prim: Prim) -> Iterator[Finding]:
    if prim.has(RIGID_BODY) or prim.flag(ENABLED) is False:
        return
    below = [each for each in members(prim) if each.live]
    if any(_may_be_geometry(each) for each in below):
        return
    site = prim.api_site(BODY)
    candidates = [(each, api) for each in below if prim in (each, each.parent) and (api := _fitting_api(each))]
    way_out = "apply a simulation API to a BasisCurves, Mesh or TetMesh that is this prim or its child"
    if len(candidates) == 1:
        geometry, api = candidates[0]
        way_out = f"apply {api} to {'it' if geometry is prim else geometry.name}"
    yield error(
        site,
        f"{prim.name} is a deformable body with no simulation geometry, so Newton simulates nothing for it; {way_out}",
        *(fix(f"Apply {api} to {each.name}", Edit(each, site).apply(api)) for each, api in candidates[:4]),
    )


@check(INCOMPLETE, on=PARTICLES)
def particles_without_body(prim: Prim) -> Iterator[Finding]:
    if prim.has("Points") and is_fully_composed(prim) and governing_body(prim) is None:
        site = prim.api_site(PARTICLES)
        yield error(
            site,
            f"{PARTICLES} needs {BODY} on the same prim or its parent, or Newton's import fails",
            fix(f"Apply {BODY}", Edit(prim, site).apply(BODY)),
        )


def _may_be_geometry(prim: Prim) -> bool:
    """Return whether the prim may be meant as geometry. A misplaced or misspelt API has a finding of its own."""
    if prim.has(*_TYPES) or not prim.complete or is_physx_deformable(prim):
        return True
    known = prim.scene.catalog.schemas
    return any(looks_like_ours(api) and api.partition(":")[0] not in known for api in prim.kind.applied)


def _fitting_api(prim: Prim) -> str | None:
    return next((api for api, type_name in _TYPES.items() if prim.has(type_name)), None)


@rule("DEFORM.BODY.002", "deformable-wrong-prim-type", on=tuple(_TYPES))
def wrong_prim_type(prim: Prim) -> Iterator[Finding]:
    """A simulation API is on a prim of another type than the one it simulates.

    Newton goes by the prim's type first, and passes over an API that does not fit it.

    Bad:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsSurfaceDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }
    ```

    Good:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }
    ```
    """
    for api, wanted in _TYPES.items():
        if not prim.has(api) or prim.has(wanted) or not prim.has_known_type:
            continue
        site = prim.api_site(api)
        reason = f"{api} is on {prim.described}, and Newton reads it only on a {wanted}"
        fitting = _fitting_api(prim)
        if fitting and prim.has(fitting):
            yield warning(site, f"{reason}; remove it", fix(f"Remove {api}", Edit(prim, site).unapply(api), safe=True))
        elif fitting:
            change = fix(f"Change to {fitting}", Edit(prim, site).replace_api(api, fitting))
            yield error(site, f"{reason}; {prim.described} takes {fitting}", change)
        else:
            yield error(site, f"{reason}; move it to the geometry", *_move_api_fixes(prim, site, api))


def _move_api_fixes(prim: Prim, site: Site, api: str) -> Iterator[Fix | None]:
    for child in [child for child in prim.children if child.live and child.has(_TYPES[api])][:4]:
        applied = () if child.has(api) else (Edit(child, site).apply(api),)
        yield fix(f"Move {api} to {child.name}", Edit(prim, site).unapply(api), *applied)


SETTINGS = declare(
    "DEFORM.BODY.003",
    "deformable-body-settings",
    """A deformable body has a setting that Newton cannot follow.

    - It is kinematic. Newton has no kinematic deformables, and skips it.
    - It is a rigid body too. Newton imports it as a rigid body only.
    - Its `physics:mass` or `physics:density` is negative or not finite. Newton ignores the value.

    A body switched off with `physics:bodyEnabled` is valid, and gets only a note.

    Bad:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsDeformableBodyAPI", "PhysicsCurvesDeformableSimAPI"])
    {
        bool physics:kinematicEnabled = true
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }
    ```

    Good:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsDeformableBodyAPI", "PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }
    ```
    """,
    claims=of_applied(BODY),
)


@check(SETTINGS, on=BODY)
def also_rigid(prim: Prim) -> Iterator[Finding]:
    if prim.has(RIGID_BODY):
        site = prim.api_site(BODY)
        edit = Edit(prim, site)
        yield error(
            site,
            f"{prim.name} has {RIGID_BODY} as well, so Newton imports it as a rigid body and not a deformable; "
            "remove one of the two APIs",
            fix(f"Remove {RIGID_BODY}", edit.unapply(RIGID_BODY)),
            None if geometries(prim) else fix(f"Remove {BODY}", edit.unapply(BODY), safe=True),
            related=[Related(prim.api_site(RIGID_BODY), f"{RIGID_BODY} is applied here")],
        )


@check(SETTINGS, on=(BODY, *SIM_APIS, "TetMesh"))
def switched_off(prim: Prim) -> Iterator[Finding]:
    if not (ENABLED in prim.opinions or KINEMATIC in prim.opinions) or not has_own_switches(prim):
        return
    if prim.flag(ENABLED) is False:
        yield info(prim.value_site(ENABLED), f"{ENABLED} is false, so Newton does not simulate this deformable")
    elif prim.flag(KINEMATIC):
        site = prim.value_site(KINEMATIC)
        yield error(
            site,
            f"{KINEMATIC} is true, and Newton skips a kinematic deformable; "
            "make it dynamic, and move it with a PhysicsAttachment to a kinematic rigid body",
            fix("Make it dynamic", Edit(prim, site).set(KINEMATIC, False)),
        )


@rule("DEFORM.BODY.004", "deformable-second-geometry", on=SIM_APIS)
def second_geometry(prim: Prim) -> Iterator[Finding]:
    """A deformable body has more than one simulation geometry.

    Newton simulates the first and skips the others. Give each its own body.

    Bad:

    ```usda
    def Xform "wires" (prepend apiSchemas = ["PhysicsDeformableBodyAPI"])
    {
        def BasisCurves "red" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
        {
            uniform token type = "linear"
            int[] curveVertexCounts = [3]
            point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
        }

        def BasisCurves "blue" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
        {
            uniform token type = "linear"
            int[] curveVertexCounts = [3]
            point3f[] points = [(0, 1, 0), (1, 1, 0), (2, 1, 0)]
        }
    }
    ```

    Good:

    ```usda
    def BasisCurves "wires" (prepend apiSchemas = ["PhysicsDeformableBodyAPI", "PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3, 3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (0, 1, 0), (1, 1, 0), (2, 1, 0)]
    }
    ```
    """
    family, body = family_of(prim), governing_body(prim)
    if family is None or body is None or body.has(RIGID_BODY) or body.flag(ENABLED) is False:
        return
    if (taken := geometries(body)[0]) is not prim:
        site = prim.api_site(family.api)
        yield error(
            site,
            f"the body {body.name} already simulates {taken.name}, so Newton skips this {family.noun}; "
            f"apply {BODY} here to make it a body of its own",
            fix(f"Apply {BODY}", Edit(prim, site).apply(BODY)),
            related=[Related(taken.site(), "Newton simulates this one")],
        )


@rule("DEFORM.BODY.005", "deformable-body-too-far", on=SIM_APIS)
def distant_body(prim: Prim) -> Iterator[Finding]:
    """A deformable body is higher up than the parent of its simulation geometry.

    Newton simulates the geometry by itself, without the body's mass, density, switches and visual meshes.

    Bad:

    ```usda
    def Xform "hose" (prepend apiSchemas = ["PhysicsDeformableBodyAPI"])
    {
        def Scope "geometry"
        {
            def BasisCurves "line" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
            {
                uniform token type = "linear"
                int[] curveVertexCounts = [3]
                point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
            }
        }
    }
    ```

    Good:

    ```usda
    def Xform "hose" (prepend apiSchemas = ["PhysicsDeformableBodyAPI"])
    {
        def BasisCurves "line" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
        {
            uniform token type = "linear"
            int[] curveVertexCounts = [3]
            point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
        }
    }
    ```
    """
    family = family_of(prim)
    if family is None or prim.parent is None or governing_body(prim) or not is_fully_composed(prim):
        return
    body = enclosing_body(prim.parent)
    if body and not body.has(RIGID_BODY):
        site = prim.api_site(family.api)
        yield warning(
            site,
            f"{BODY} on {body.name} reaches only its direct children, so Newton simulates this {family.noun} "
            f"without that body's settings; move the API to {prim.parent.name} or here",
            fix(f"Apply {BODY} here", Edit(prim, site).apply(BODY)) if geometries(body) else None,
            related=[Related(body.api_site(BODY), "the body is here")],
        )
