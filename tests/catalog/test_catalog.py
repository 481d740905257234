"""The catalog against USD's own registry, and its look-ups."""

import math
import pickle
import subprocess
import sys

import pytest
from pxr import Sdf, Tf, Usd

from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.load import load_catalog

CATALOG = load_catalog()
REGISTRY = Usd.SchemaRegistry()
INFOS = [REGISTRY.FindSchemaInfo(each) for each in Tf.Type.FindByName("UsdSchemaBase").GetAllDerivedTypes()]
REVOLUTE = CATALOG.kind("PhysicsRevoluteJoint", ())


def declaration(name):
    return CATALOG.declarations(name)[0]


def run_python(code, stdin=b""):
    result = subprocess.run([sys.executable, "-c", code], input=stdin, capture_output=True, check=False)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode().split()


def prims_to_compare():
    for info in filter(None, INFOS):
        if info.kind == Usd.SchemaKind.ConcreteTyped:
            yield info.identifier, ()
        elif info.kind == Usd.SchemaKind.SingleApplyAPI:
            yield "", (info.identifier,)
        elif info.kind == Usd.SchemaKind.MultipleApplyAPI:
            yield "", (f"{info.identifier}:rotX",)
    yield "Mesh", ("NewtonSDFCollisionAPI", "PhysicsMassAPI", "PhysicsDeformableBodyAPI", "NewtonMassAPI")
    yield "PhysicsRevoluteJoint", ("PhysicsDriveAPI", "NewtonJointAPI:angular", "Cube", "StudioAPI")


def test_every_registered_schema_is_listed():
    assert {info.identifier for info in INFOS if info} <= set(CATALOG.schemas)


def test_every_kind_agrees_with_the_prim_that_usd_composes():
    stage = Usd.Stage.CreateInMemory()
    for index, (type_name, applied) in enumerate(prims_to_compare()):
        prim = stage.DefinePrim(f"/p{index}", type_name)
        prim.SetMetadata("apiSchemas", Sdf.TokenListOp.CreateExplicit(applied))
        kind = CATALOG.kind(type_name, applied)
        assert set(prim.GetAppliedSchemas()) <= kind.schemas
        assert set(prim.GetPropertyNames()) <= set(kind.properties)
        for name, prop in kind.properties.items():
            attribute = prim.GetAttribute(name)
            if attribute:
                assert prop.type == str(attribute.GetTypeName()), name
                assert prop.uniform == (attribute.GetVariability() == Sdf.VariabilityUniform), name
                assert set(attribute.GetMetadata("allowedTokens") or ()) <= set(prop.tokens), name
                assert (prop.default is None) == (attribute.Get() is None), name
                if isinstance(prop.default, int | float | str) and prop.type not in ("asset", "timecode"):
                    assert prop.default == pytest.approx(attribute.Get()), name
            elif prim.GetRelationship(name):
                assert prop.type == "rel"
            else:
                # A schema file written without usdGenSchema does not repeat the properties of its base.
                inherited = type_name and prop.schema in CATALOG.schemas[type_name].bases
                assert inherited or prop.deprecation or name == "newton:masses", name


def test_defaults_are_plain_values_as_their_authors_wrote_them():
    assert declaration("newton:sdfNarrowBandInner").default == -0.1
    assert declaration("physics:localRot0").default == (1, 0, 0, 0)
    assert declaration("newton:mpm:rheologySolvers").default == ["auto"]
    assert CATALOG.schemas["Cube"].properties["extent"].default == [(-1, -1, -1), (1, 1, 1)]


def test_a_kind_is_shared_and_holds_bases_includes_and_unknown_names():
    applied = ("NewtonSDFCollisionAPI", "StudioAPI")
    kind = CATALOG.kind("Mesh", applied)
    assert kind is CATALOG.kind("Mesh", applied)
    assert {"Gprim", "NewtonCollisionAPI", "PhysicsCollisionAPI", "StudioAPI"} <= kind.schemas
    assert CATALOG.kind("StudioPrim", ()).properties == {}


def test_an_api_without_its_instance_name_is_not_applied():
    assert "PhysicsDriveAPI" not in CATALOG.kind("PhysicsRevoluteJoint", ("PhysicsDriveAPI",)).schemas


@pytest.mark.parametrize(
    ("name", "schemas"),
    [
        ("drive:angular:physics:stiffness", ["PhysicsDriveAPI:angular"]),
        ("physics:localPos0", ["PhysicsJoint"]),
        ("physics:lowerLimit", ["PhysicsPrismaticJoint", "PhysicsRevoluteJoint"]),
        ("physxJoint:enableProjection", ["PhysxJointAPI"]),
        ("physxDeformable:selfCollision", ["PhysxDeformableAPI"]),
        ("physics:deformablePose:bind:points", ["PhysicsDeformablePoseAPI:bind"]),
        ("newton:rotX:limitStiffness", [""]),
        ("drive:physics:stiffness", []),
        ("points", []),
        ("visibility", []),
    ],
)
def test_declarations(name, schemas):
    assert [(prop.name, prop.schema) for prop in CATALOG.declarations(name)] == [(name, each) for each in schemas]


def test_every_physics_name_has_a_declaration():
    names = CATALOG.physics_names()
    assert {"physxLimit:cone:damping", "newton:contact_ke", "physics:thicknesses:elementType"} <= set(names)
    assert [name for name in names if not CATALOG.declarations(name)] == []


def test_open_names():
    assert CATALOG.is_open_name("newton:mujoco:condim")
    assert not CATALOG.is_open_name("newton:kamino:padmm:primalTolerence")
    assert CATALOG.is_open(CATALOG.kind("NewtonBattery", ()))
    assert not CATALOG.is_open(REVOLUTE)


@pytest.mark.parametrize(
    ("api", "type_name", "fits"),
    [
        ("PhysicsDriveAPI:angular", "PhysicsRevoluteJoint", True),
        ("NewtonJointAPI", "Xform", False),
        ("PhysicsRigidBodyAPI", "Scope", False),
        ("PhysicsArticulationRootAPI", "PhysicsFixedJoint", True),
        ("PhysicsSurfaceDeformableSimAPI", "BasisCurves", False),
        ("StudioAPI", "Xform", True),
    ],
)
def test_fits(api, type_name, fits):
    assert CATALOG.fits(api, CATALOG.kind(type_name, ())) is fits


@pytest.mark.parametrize(
    ("api", "joint", "instances"),
    [
        ("PhysicsDriveAPI", "PhysicsRevoluteJoint", "angular"),
        ("PhysicsDriveAPI", "PhysicsPrismaticJoint", "linear"),
        ("PhysicsDriveAPI", "PhysicsFixedJoint", ""),
        ("PhysicsLimitAPI", "PhysicsRevoluteJoint", ""),
        ("PhysxLimitAPI", "PhysicsSphericalJoint", "cone"),
        ("PhysxJointAxisAPI", "PhysicsJoint", "rotX rotY rotZ"),
        ("PhysxMimicJointAPI", "PhysicsPrismaticJoint", "rotX rotY rotZ"),
        ("PhysxJointAxisAPI", "", "angular linear rotX rotY rotZ"),
    ],
)
def test_instances_for(api, joint, instances):
    assert CATALOG.instances_for(api, CATALOG.kind(joint, ())) == tuple(instances.split())


def test_readers_can_differ_by_instance():
    assert declaration("physxLimit:angular:stiffness").readers == set(Engine)
    assert declaration("physxLimit:cone:stiffness").readers == {Engine.PHYSX}


@pytest.mark.parametrize(
    ("name", "valid", "invalid"),
    [
        ("newton:sdfMaxResolution", [8, 256], [0, -8, 250]),
        ("newton:sdfPadding", [0, 0.02], [-0.1, -math.inf]),
        ("newton:sdfTargetVoxelSize", [0.01], [0, -math.inf]),
        ("newton:contactGap", [0], [-1, -math.inf, math.inf]),
        ("newton:sdfNarrowBandInner", [-1, 1], [-math.inf]),
        ("newton:hydroelasticStiffness", [1], [0]),
        ("newton:armature", [0], [-0.1, math.inf]),
        ("newton:limitStiffness", [0, math.inf, -math.inf], [-1]),
        ("newton:limitDamping", [0, -math.inf], [-1, math.inf]),
        ("newton:maxEffort", [0, math.inf], [-1]),
        ("physics:mass", [0], [-1, math.inf]),
        ("physxCollision:restOffset", [-0.01, -math.inf], [math.inf]),
        ("physxContactReport:threshold", [0], [-1]),
    ],
)
def test_accepts(name, valid, invalid):
    for prop in CATALOG.declarations(name):
        assert [number for number in [*valid, *invalid, math.nan] if prop.accepts(number)] == valid


def test_a_deprecation_waits_for_a_replacement_that_newton_would_drop():
    declared = "newton:bias" in REGISTRY.FindAppliedAPIPrimDefinition("NewtonPDControlAPI").GetPropertyNames()
    assert (declaration("newton:constEffort").deprecation is not None) == declared


def test_a_pickled_catalog_works_without_pxr():
    code = """
import pickle, sys
sys.modules["pxr"] = None
catalog = pickle.loads(sys.stdin.buffer.read())
print(catalog.kind("Sphere", ("NewtonSDFCollisionAPI",)).properties["newton:sdfMaxResolution"].initial)
print(len(catalog.schemas), catalog.metadata["upAxis"].default, len(catalog.physics_names()))
"""
    expected = ["64", str(len(CATALOG.schemas)), "Y", str(len(CATALOG.physics_names()))]
    assert run_python(code, pickle.dumps(CATALOG)) == expected


def test_our_plugin_yields_to_another_that_declares_the_schema(tmp_path):
    code = f"""
import shutil
from pathlib import Path
from pxr import Plug, Tf
from newton_lsp.base.data import DATA
from newton_lsp.catalog.load import load_catalog
info = Path(shutil.copytree(DATA / "plugins/physx-joint", {str(tmp_path / "theirs")!r})) / "plugInfo.json"
info.write_text(info.read_text().replace("newtonLspPhysxJoint", "theirs"))
Plug.Registry().RegisterPlugins(info.as_posix())
print("physxJoint:armature" in load_catalog().schemas["PhysxJointAPI"].properties)
print(Plug.Registry().GetPluginForType(Tf.Type.FindByName("PhysxSchemaPhysxJointAPI")).name)
"""
    assert run_python(code) == ["True", "theirs"]
