"""Newton's articulation roots."""

from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Related
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.mechanisms.articulations import articulation_roots, lacks_root, root_home, rootless_joints
from newton_lsp.physics.mechanisms.mechanism import JOINT, ROOT, articulation_of, joints, mechanisms
from newton_lsp.physics.target.scene import has_physics
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import STAGE, check, of_schemas, rule
from newton_lsp.rules.reporting import error, warning
from newton_lsp.stage.types import Prim

CODE = "NEWTON.BA.001"
API, SELF_COLLISION = "NewtonArticulationRootAPI", "newton:selfCollisionEnabled"
_CABLE = "PhysicsCurvesDeformableSimAPI"


@rule(CODE, "newton-articulation-root-config", claims=of_schemas(API), strict=True)
def self_collision_on_root(prim: Prim) -> Iterator[Finding]:
    """`newton:selfCollisionEnabled` must be a `bool` on the articulation root.

    Newton reads it only from the prim that has `PhysicsArticulationRootAPI`, and from a cable. Under the `simready`
    profile, a stage with physics also has exactly one root, and that root authors the attribute.

    Bad:

    ```usda
    def Xform "robot"
    {
        bool newton:selfCollisionEnabled = false

        def Xform "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsArticulationRootAPI"]) {}
    }
    ```

    Good:

    ```usda
    def Xform "robot" (prepend apiSchemas = ["NewtonArticulationRootAPI"])
    {
        bool newton:selfCollisionEnabled = false

        def Xform "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
    }
    ```
    """
    if SELF_COLLISION not in prim.opinions or prim.has(ROOT, _CABLE) or not prim.authored(SELF_COLLISION):
        return
    site = prim.name_site(SELF_COLLISION)
    removal = Edit(prim, site).remove(SELF_COLLISION)
    below = [each for each in prim.descendants() if each.live and each.has(ROOT)]
    root = articulation_of(prim) or prim.nearest(ROOT) or (below[0] if len(below) == 1 else None)
    value = prim.flag(SELF_COLLISION)
    move = None
    if root and value is not None and not root.authored(SELF_COLLISION):
        move = fix(f"Move to {root.name}", Edit(root, site).set(SELF_COLLISION, value), removal)
    yield warning(
        site,
        f"Newton ignores {SELF_COLLISION} here; set it on the articulation root{f', {root.path}' if root else ''}",
        move,
        fix(f"Remove {SELF_COLLISION}", removal),
    )


@check(CODE, on=STAGE, profile="simready")
def one_root(stage: Prim) -> Iterator[Finding]:
    roots = articulation_roots(stage.scene)
    if roots is None or len(roots) == 1 or not has_physics(stage.scene):
        return
    message = f"SimReady asks for exactly one articulation root, and this stage has {len(roots) or 'none'}"
    if roots:
        related = [Related(root.api_site(ROOT), f"{root.path} is one") for root in (roots[0], *roots[2:5])]
        yield error(roots[1].api_site(ROOT), f"{message}; give each articulation its own asset", related=related)
    else:
        yield error(stage.scene.metadata_site("defaultPrim"), f"{message}; apply {API} to the robot's top prim")


@check(CODE, on=ROOT, profile="simready")
def explicit_self_collision(prim: Prim) -> Iterator[Finding]:
    if not prim.authored(SELF_COLLISION) and articulation_roots(prim.scene) == (prim,):
        site = prim.api_site(ROOT)
        edit = Edit(prim, site)
        yield error(
            site,
            f"SimReady asks that the articulation root say whether its links collide; author {SELF_COLLISION}",
            fix("Let the links collide", edit.set(SELF_COLLISION, True)),
            fix("Do not let the links collide", edit.set(SELF_COLLISION, False)),
        )


@rule("NEWTON.BA.101", "newton-missing-articulation-root", on=JOINT, engine=Engine.NEWTON)
def missing_root(prim: Prim) -> Iterator[Finding]:
    """Newton refuses a joint between two bodies that is in no articulation.

    `finalize()` raises, unless the program passes `skip_validation_joints=True`. A joint to the world needs no
    articulation. One finding stands for all joints of a mechanism.

    Bad:

    ```usda
    def Xform "arm"
    {
        def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

        def PhysicsRevoluteJoint "shoulder"
        {
            rel physics:body0 = </arm/base>
            rel physics:body1 = </arm/link>
        }
    }
    ```

    Good:

    ```usda
    def Xform "arm" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

        def PhysicsRevoluteJoint "shoulder"
        {
            rel physics:body0 = </arm/base>
            rel physics:body1 = </arm/link>
        }
    }
    ```
    """
    rootless, joint = rootless_joints.at(prim), joints.at(prim)
    mechanism = mechanisms.at(joint.body1) if rootless and joint and joint.body1 else None
    if not rootless or not mechanism or not lacks_root(mechanism):
        return
    home = root_home(mechanism)
    site = prim.site()
    subject = f"this joint and {count(len(rootless) - 1, 'other')} are" if len(rootless) > 1 else "this joint is"
    yield error(
        site,
        f"{subject} in no articulation, so Newton refuses to finalize the model; apply {ROOT} to {home.path}",
        fix(f"Apply {ROOT} to {home.name}", Edit(home, site).apply(ROOT)),
        related=[Related(other.site(), "also in no articulation") for other in rootless[1:6]],
    )
