"""An exact minimum-weight matching decoder, with PyMatching's interface."""

from . import _native
from ._cli import cli
from ._errors import ClashingEdgesWarning, DroppedHyperedgesWarning, UnmatchedError
from ._matrices import CheckMatrices
from ._native import ModelError
from ._noise import rand_float, randomize, set_seed
from ._sinter import sinter_decoders
from .matching import Matching
from .stream import Stream

__version__: str = _native.version

__all__ = [
    "CheckMatrices",
    "ClashingEdgesWarning",
    "DroppedHyperedgesWarning",
    "Matching",
    "ModelError",
    "Stream",
    "UnmatchedError",
    "cli",
    "rand_float",
    "randomize",
    "set_seed",
    "sinter_decoders",
]
