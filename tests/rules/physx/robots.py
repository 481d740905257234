"""Small scenes to hang a test's joint on."""

import textwrap

BODY = '"PhysicsRigidBodyAPI", "PhysicsCollisionAPI"'
ROOT = '"PhysicsArticulationRootAPI"'


def arm(attributes="", apis="", *, root=ROOT, type="PhysicsRevoluteJoint", marker="", top="", rest=""):
    """Two links and the joint between them. `apis` are spelt without quotes, and `marker` goes on their line."""
    listed = ", ".join(f'"{api}"' for api in apis.split())
    lines = textwrap.indent(textwrap.dedent(attributes).strip("\n"), " " * 8)
    return f"""\
def Xform "arm" (apiSchemas = [{root}])
{{
    {top}
    def Cube "base" (prepend apiSchemas = [{BODY}]) {{}}
    def Cube "link" (prepend apiSchemas = [{BODY}]) {{}}
    def {type} "elbow" (
        apiSchemas = [{listed}]  {marker}
    )
    {{
        rel physics:body0 = </arm/base>
        rel physics:body1 = </arm/link>
{lines}
    }}
{textwrap.indent(textwrap.dedent(rest), "    ")}
}}
"""
