"""Says where and when jobs would run on a Flux, Slurm or Kubernetes cluster. Start with `Site`."""

from ._core import version as __version__
from .arguments import Source
from .results import (Check, Error, Explanation, Match, Record, Replay, Report, Result, WaitingJob)
from .site import Site

__all__ = ["Check", "Error", "Explanation", "Match", "Record", "Replay", "Report", "Result", "Site",
           "Source", "WaitingJob", "__version__"]
