"""The value types of USDA, and the types of the metadata that usd-core declares."""

from typing import NamedTuple


class ValueType(NamedTuple):
    name: str
    """This is the name without `[]`."""
    scalar: str
    """Each component has this type."""
    shape: tuple[int, ...] = ()
    """These are the sizes of the nested tuples: (3,) for a vector, (4, 4) for a matrix."""


INTEGER_RANGES = {
    "uchar": (0, 2**8 - 1),
    "int": (-(2**31), 2**31 - 1),
    "uint": (0, 2**32 - 1),
    "int64": (-(2**63), 2**63 - 1),
    "uint64": (0, 2**64 - 1),
}
REALS = frozenset({"half", "float", "double", "timecode", "duration"})
TEXTS = frozenset({"string", "token", "pathExpression"})
NUMERIC = frozenset({"bool", *INTEGER_RANGES, *REALS})

_PRECISIONS = {"h": "half", "f": "float", "d": "double"}
_ROLES = {"point3": 3, "normal3": 3, "vector3": 3, "color3": 3, "color4": 4, "texCoord2": 2, "texCoord3": 3, "quat": 4}

_CURRENT = [
    *(ValueType(name, name) for name in (*sorted(NUMERIC | TEXTS), "asset", "opaque", "group")),
    *(ValueType(f"{scalar}{n}", scalar, (n,)) for scalar in ("int", "half", "float", "double") for n in (2, 3, 4)),
    *(ValueType(role + letter, scalar, (n,)) for role, n in _ROLES.items() for letter, scalar in _PRECISIONS.items()),
    *(ValueType(f"matrix{n}d", "double", (n, n)) for n in (2, 3, 4)),
    ValueType("frame4d", "double", (4, 4)),
]
_LEGACY = [
    *(ValueType(f"Vec{n}{k}", scalar, (n,)) for n in (2, 3, 4) for k, scalar in {**_PRECISIONS, "i": "int"}.items()),
    *(ValueType(f"Quat{letter}", scalar, (4,)) for letter, scalar in _PRECISIONS.items()),
    *(ValueType(role, "double", (3,)) for role in ("Point", "Normal", "Vector", "Color")),
    *(ValueType(f"{role}Float", "float", (3,)) for role in ("Point", "Normal", "Vector", "Color")),
    *(ValueType(f"Matrix{n}d", "double", (n, n)) for n in (2, 3, 4)),
    *(ValueType(name, "double", (4, 4)) for name in ("Frame", "Transform")),
    *(ValueType(f"{part}Index", "int") for part in ("Point", "Edge", "Face")),
]

TYPE_NAMES = tuple(entry.name for entry in _CURRENT)
"""These names are worth writing today. `VALUE_TYPES` also has the old spellings that OpenUSD still reads."""
VALUE_TYPES = {entry.name: entry for entry in _CURRENT + _LEGACY}


def _fields(names_by_type: dict[str, str]) -> dict[str, str]:
    return {name: type_name for type_name, names in names_by_type.items() for name in names.split()}


_OBJECT_FIELDS = _fields(
    {
        "string": "doc displayName prefix suffix symmetricPeer",
        "bool": "hidden",
        "dictionary": "assetInfo customData symmetryArguments uiHints",
        "permission": "permission",
        "function": "symmetryFunction",
    }
)

# A field's type is a value type, or the name of a form of its own that `metadata.py` reads.
LAYER_FIELDS = _fields(
    {
        "string": "doc owner sessionOwner renderSettingsPrimPath",
        "token": "defaultPrim upAxis colorManagementSystem",
        "double": "metersPerUnit kilogramsPerUnit timeCodesPerSecond framesPerSecond startTimeCode endTimeCode "
        "startFrame endFrame",
        "int": "framePrecision",
        "bool": "hasOwnedSubLayers",
        "asset": "colorConfiguration",
        "dictionary": "customLayerData expressionVariables fallbackPrimTypes",
        "sublayers": "subLayers",
        "relocates": "relocates",
    }
)
PRIM_FIELDS = _OBJECT_FIELDS | _fields(
    {
        "token": "kind",
        "bool": "active instanceable",
        "string[]": "displayGroupOrder",
        "asset[]": "payloadAssetDependencies",
        "dictionary": "clips sdrMetadata",
        "selections": "variants",
        "token list": "apiSchemas clipSets",
        "int64 list": "inactiveIds",
        "names": "variantSets",
        "references": "references",
        "payloads": "payload",
        "paths": "inherits specializes",
        "substitutions": "prefixSubstitutions suffixSubstitutions",
    }
)
ATTRIBUTE_FIELDS = _OBJECT_FIELDS | _fields(
    {
        "string": "displayGroup",
        "token": "interpolation colorSpace connectability renderType constraintTargetIdentifier",
        "token[]": "allowedTokens",
        "int": "elementSize unauthoredValuesIndex",
        "int64": "arraySizeConstraint",
        "float": "weight",
        "dictionary": "limits sdrMetadata",
        "unit": "displayUnit",
    }
)
RELATIONSHIP_FIELDS = _OBJECT_FIELDS | _fields(
    {"string": "displayGroup", "token": "bindMaterialAs outputName renderType", "bool": "noLoadHint"}
)
