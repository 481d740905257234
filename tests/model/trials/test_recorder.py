"""A trial's motion is bounded in size, however long it runs."""

from types import SimpleNamespace

import numpy as np
import pytest

from newton_lsp.model.trials.run import MOST_FRAMES, MOST_NUMBERS, MotionRecorder
from newton_lsp.model.trials.simulator import Reading


@pytest.mark.parametrize(("particles", "are_kept"), [(0, False), (10_000, True), (200_000, False)])
def test_a_long_motion_keeps_both_ends_and_even_frames(particles, are_kept):
    recorder = MotionRecorder(SimpleNamespace(bodies=["/a"], dofs=[], particles=["/cloth"] * particles))
    reading = Reading(np.zeros(0), np.zeros(0), np.full((1, 7), np.nan), np.zeros((particles, 3)))
    for frame in range(5001):
        recorder.add(frame / 50, reading, np.zeros(0))
    motion = recorder.motion()
    gaps = np.diff(motion.times[:-1])
    assert (motion.times[0], motion.times[-1]) == (0, 100)
    assert gaps.max() < 2.1 * gaps.min()
    assert len(motion.times) <= MOST_FRAMES
    assert len(motion.poses) + len(motion.particles) <= MOST_NUMBERS
    assert bool(motion.particle_counts) == are_kept
    if not particles:
        assert motion.to_json()["poses"][0] == [None] * 7
