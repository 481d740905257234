"""What a model check cannot do without: Newton's import, finalize and one collide, in this process."""

import time
import warnings

import newton
import warp

warp.config.enable_backward = False
warp.config.log_level = warp.LOG_WARNING
warnings.simplefilter("ignore")


def build(file: str) -> float:
    began = time.perf_counter()
    builder = newton.ModelBuilder()
    builder.add_usd(file)
    model = builder.finalize()
    pipeline = newton.CollisionPipeline(model, include_static_kinematic_pairs=False)
    pipeline.collide(model.state(), pipeline.contacts())
    return time.perf_counter() - began
