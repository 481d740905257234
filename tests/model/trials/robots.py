"""Small robots for the trials, as children of /W, and a short form of a report."""

from tests.usda import body, joint, placed, prim


def box(name, position, size, mass=1.0):
    """Return a body with one box as its collider."""
    shape = prim("Cube", "shape", "double size = 1", placed(scale=size), apis="Collision")
    return prim("Xform", name, f"float physics:mass = {mass}", placed(position), shape, apis="RigidBody Mass")


def moving(name, parent, child, axis, limits, *statements, at=((0, 0, 0), (0, 0, 0)), type="Revolute", apis=""):
    """Return a joint between two children of /W. `at` is its position in each of them."""
    own = f"""
        uniform token physics:axis = "{axis}"
        point3f physics:localPos0 = {at[0]}
        point3f physics:localPos1 = {at[1]}
        float physics:lowerLimit = {limits[0]}
        float physics:upperLimit = {limits[1]}
    """
    return joint(name, f"/W/{parent}", f"/W/{child}", own, *statements, type=type, apis=apis)


def drive(axis="angular", **settings):
    return "\n".join(f"float drive:{axis}:physics:{name} = {value}" for name, value in settings.items())


BASE = box("base", (0, 0, 0), (0.1, 0.1, 0.1))
MOUNT = joint("mount", "", "/W/base", type="Fixed")
LINK = box("link", (0.3, 0, 0), (0.3, 0.04, 0.04))
BALL = body("ball", "double size = 0.1", placed((0, 2, 0)))


def hinge(*statements, apis="PhysicsDriveAPI:angular"):
    """Return the joint that holds the link out level. Gravity loads it with 2 N·m."""
    return moving("hinge", "base", "link", "Y", (-60, 60), *statements, at=((0.1, 0, 0), (-0.2, 0, 0)), apis=apis)


def arm(**settings):
    return BASE, MOUNT, LINK, hinge(drive(**{"stiffness": 10, "damping": 1, **settings}))


def mujoco_servo(gain, gear=1):
    settings = f"""
        rel mjc:target = </W/hinge>
        uniform token mjc:biasType = "affine"
        uniform double[] mjc:gainPrm = [{gain / 7}, 0, 0, 0, 0, 0, 0, 0, 0, 0]
        uniform double[] mjc:biasPrm = [0, {-gain}, {-gain / 10}, 0, 0, 0, 0, 0, 0, 0]
        uniform double[] mjc:gear = [{gear}, 0, 0, 0, 0, 0]
    """
    return prim("MjcActuator", "servo", settings)


def newton_servo(gain):
    settings = f"rel newton:targets = </W/hinge>\nfloat newton:kp = {gain}\nfloat newton:kd = {gain / 10}"
    return prim("NewtonActuator", "servo", settings, apis="NewtonPDControlAPI")


def gripper(gearing, follower_limits=(-0.04, 0), stiffness=500):
    """Return two fingers that touch, and open along Y. The right one mimics the left."""
    mimic = f"rel newton:mimicJoint = </W/open_left>\nfloat newton:mimicCoef1 = {gearing}"
    gains = drive("linear", stiffness=stiffness, damping=20)
    left, right = (((0, y, 0.1), (0, 0, 0)) for y in (0.011, -0.011))
    slide = {"type": "Prismatic"}
    return (
        BASE,
        MOUNT,
        box("left", left[0], (0.02, 0.02, 0.08), mass=0.1),
        box("right", right[0], (0.02, 0.02, 0.08), mass=0.1),
        moving("open_left", "base", "left", "Y", (0, 0.04), gains, at=left, apis="PhysicsDriveAPI:linear", **slide),
        moving("open_right", "base", "right", "Y", follower_limits, mimic, at=right, apis="NewtonMimicAPI", **slide),
    )


def outcomes(report):
    """Return the first six trials that ran, as "load hold! travel", where a mark follows each that failed."""
    marks = {"passed": "", "failed": "!"}
    return " ".join(each.trial + marks[each.outcome] for each in report.results[:6] if each.outcome in marks)
