"""How each degree of freedom behaves at the start pose, worked out with no engine. `joint.dynamics_of` is the way in.

`linkage` depends only on masses and geometry, and `controls` only on gains and limits, so that an edit of a gain
leaves the linkage alone. All numbers are in SI units and radians.
"""
