"""The fast engine's optional steps. Each is exact, and `trial.py` finds those that pay on a given GPU."""

from enum import Flag, auto


class Speedup(Flag):
    FUSED = auto()  # torch.compile joins the norms, the rotary embedding, the activation and the attention's merge
    CUDNN = auto()  # cuDNN attends to the context, on bucketed shapes
    JOINT_PACKS = auto()  # passes on a very short context ride whole in the paper's packs
    LIGHT_LAST_LAYER = auto()  # of a context, which predicts nothing: it stops at the keys and values


PLAIN = Speedup(0)
ON_A_CPU = Speedup.LIGHT_LAST_LAYER  # It only leaves work out, so it needs no trial.
