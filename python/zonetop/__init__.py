"""Zones, spans, frames, plots and messages for the zonetop profiler.

    @zonetop.zone
    def step():
        with zonetop.zone("load"):
            ...
        zonetop.plot("loss", loss)
        zonetop.frame()
"""

from zonetop._native import OpenSpan, Region, frame, message, plot, span, zone

__all__ = ["OpenSpan", "Region", "frame", "message", "plot", "span", "zone"]
