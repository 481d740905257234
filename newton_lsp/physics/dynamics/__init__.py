"""How each degree of freedom behaves at the start pose, worked out with no engine. `joint.dynamics_of` is the way in.

`linkage` has what follows from masses and geometry, and `controls` the gains and limits as the target's solver uses
them. All numbers are in SI units and radians.
"""
