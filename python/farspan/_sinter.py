"""The way in for sinter, which is imported only when it is asked for."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import sinter


def sinter_decoders() -> "dict[str, sinter.Decoder]":
    """The decoders `farspan` and `farspan-correlated`.

    Pass them to `sinter.collect` as `custom_decoders`, or give `sinter collect` the flag
    `--custom_decoders_module_function farspan:sinter_decoders`.
    """
    from ._sinter_decoder import Decoder

    return {"farspan": Decoder(correlations=False), "farspan-correlated": Decoder(correlations=True)}
