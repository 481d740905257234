"""Units and ranges in words."""

import pytest

from newton_lsp.catalog.facts import parse_range
from newton_lsp.catalog.load import load_catalog
from newton_lsp.catalog.units import degree_exponent, is_angular, parse_unit, unit_label
from newton_lsp.catalog.wording import describe_range, interval

CATALOG = load_catalog()
REVOLUTE, PRISMATIC, GENERIC = "PhysicsRevoluteJoint", "PhysicsPrismaticJoint", "PhysicsJoint"


def on(type_name, api, name):
    kind = CATALOG.kind(type_name, (api,))
    return kind.properties[name], kind


@pytest.mark.parametrize(
    ("type_name", "api", "name", "label", "angular", "degrees"),
    [
        (REVOLUTE, "NewtonJointAPI", "newton:armature", "kg·m²", True, 0),
        (PRISMATIC, "NewtonJointAPI", "newton:armature", "kg", False, 0),
        (REVOLUTE, "NewtonJointAPI", "newton:damping", "N·m·s/deg", True, -1),
        (PRISMATIC, "NewtonJointAPI", "newton:friction", "N", False, 0),
        (REVOLUTE, "NewtonJointAPI", "newton:velocityLimit", "deg/s", True, 1),
        (GENERIC, "NewtonJointAPI", "newton:velocityLimit", "deg/s or m/s", None, 0),
        (GENERIC, "PhysicsDriveAPI:transX", "drive:transX:physics:stiffness", "N/m", False, 0),
        (GENERIC, "PhysicsDriveAPI:rotX", "drive:rotX:physics:stiffness", "N·m/deg", True, -1),
        (PRISMATIC, "PhysxMimicJointAPI:rotX", "physxMimicJoint:rotX:offset", "m", False, 0),
        (PRISMATIC, "PhysxJointAPI", "physxJoint:armature", "kg", False, 0),
        (REVOLUTE, "PhysxJointAPI", "physxJoint:jointFriction", None, False, 0),
        ("NewtonActuator", "NewtonPIDControlAPI", "newton:ki", "N·m/(rad·s) or N/(m·s)", None, 0),
        ("Xform", "PhysicsMassAPI", "physics:density", "kg/m³", False, 0),
        ("Xform", "PhysxRigidBodyAPI", "physxRigidBody:maxAngularVelocity", "deg/s", True, 1),
        ("Xform", "PhysxContactReportAPI", "physxContactReport:threshold", "N", False, 0),
        ("Mesh", "NewtonSDFCollisionAPI", "newton:hydroelasticStiffness", "N/m³", False, 0),
        ("PhysicsScene", "NewtonXpbdSceneAPI", "newton:xpbd:jointLinearCompliance", "m/N", False, 0),
        ("Material", "PhysxMaterialAPI", "physxMaterial:compliantContactDamping", "N·s/m", False, 0),
    ],
)
def test_units(type_name, api, name, label, angular, degrees):
    prop, kind = on(type_name, api, name)
    assert (unit_label(prop, kind), is_angular(prop, kind), degree_exponent(prop, kind)) == (label, angular, degrees)


@pytest.mark.parametrize(
    ("name", "meters", "kilograms", "label"),
    [
        ("newton:velocityLimit", 0.009999999776482582, 1, "cm/s"),
        ("newton:friction", 0.01, 0.001, "g·cm/s²"),
        ("newton:velocityLimit", 0.3, 1, "(0.3 m)/s"),
    ],
)
def test_labels_are_in_the_stages_units(name, meters, kilograms, label):
    assert unit_label(*on(PRISMATIC, "NewtonJointAPI", name), meters, kilograms) == label


@pytest.mark.parametrize("text", ["dimensionless", "cells", "", "distance / distance"])
def test_plain_numbers_have_no_unit(text):
    assert parse_unit(text) is None


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[0, inf)", "at least 0"),
        ("(0, inf]", "greater than 0"),
        ("[0, 1]", "between 0 and 1"),
        ("(-1, 0.5]", "greater than -1 and at most 0.5"),
        ("(-inf, inf)", "finite"),
        ("[-inf, inf]", "a number"),
    ],
)
def test_ranges_in_words_and_as_intervals(text, words):
    assert (describe_range(parse_range(text)), interval(parse_range(text))) == (words, text)


def test_multiples():
    valid = CATALOG.declarations("newton:sdfMaxResolution")[0].range
    assert (describe_range(valid), interval(valid)) == ("a positive multiple of 8", "[8, inf), multiple of 8")
