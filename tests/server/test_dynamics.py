"""The actions that compute a number, as an editor gets and applies them."""

from lsprotocol import types

ARM = """
    def Xform "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"])
    {
        float physics:mass = 12
        double3 xformOp:translate = (0, 0, 1)
        uniform token[] xformOpOrder = ["xformOp:translate"]

        def Cube "shape" (prepend apiSchemas = ["PhysicsCollisionAPI"])
        {
            double size = 1
            double3 xformOp:translate = (0.5, 0, 0)
            float3 xformOp:scale = (1, 2, 3)
            uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:scale"]
        }
    }
    def PhysicsPrismaticJoint "slide" (prepend apiSchemas = ["PhysicsDriveAPI:linear"])
    {
        rel physics:body1 = </arm>
        float drive:linear:physics:stiffness = 3e8
    }
"""


async def offered(file, text):
    return {action.title: action for action in await file.actions(file.range_of(text), ["refactor"])}


async def apply(file, text, title):
    """Apply the action, after which it must no longer be offered."""
    file.take((await offered(file, text))[title].edit)
    assert title not in await offered(file, text)


async def test_a_drive_is_made_stable_and_damped_critically_only_where_that_keeps_it_so(editor):
    file = await editor.open(ARM)
    await apply(file, "stiffness", "Make it stable at this time step: damping = 300000")
    assert not [each for each in await file.actions(file.range_of("stiffness")) if each.title.startswith("Damp")]
    file.replace("stiffness = 3e8", "stiffness = 3e4")
    await apply(file, "stiffness", "Damp critically: damping = 1200")
    assert "float drive:linear:physics:damping = 1200\n" in file.text


async def test_the_inertia_comes_from_the_colliders(editor):
    file = await editor.open(ARM)
    await apply(file, "physics:mass", "Compute the inertia and the centre of mass from the colliders")
    assert "physics:centerOfMass = (0.5, 0, 0)" in file.text
    assert "physics:diagonalInertia = (13, 10, 5)" in file.text


async def test_a_joints_frame_comes_from_the_poses(editor):
    file = await editor.open(ARM)
    await apply(file, "physics:body1", "Compute the frame of body0 from the bodies' poses")
    assert "physics:localPos0 = (0, 0, 1)" in file.text


async def test_a_prim_gets_its_physics_only_when_the_user_asks(editor):
    file = await editor.open('def Xform "a"\n{\n}\n')
    automatic = types.CodeActionContext([], trigger_kind=types.CodeActionTriggerKind.Automatic)
    request = types.CodeActionParams(file.id, file.range_of("Xform"), automatic)
    assert not await editor.client.text_document_code_action_async(request)
    await apply(file, "Xform", "Make it a rigid body, with a box collider")
    await apply(file, "Xform", "Pin it to the world")
    assert '    }\n\n    def PhysicsFixedJoint "pin"\n    {\n        rel physics:body1 = </a>\n' in file.text
