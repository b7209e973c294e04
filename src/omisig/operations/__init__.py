"""What fitting yields: frozen values that hold every constant needed to apply them.

The same value scores held-out samples, is saved in the model file and is applied by `predict`.
Their kinds and fields are the model file's format, which docs/model-file.md specifies. A change to
what one computes changes every saved model, so give the new behaviour a new field or a new kind.
"""

from omisig.operations import answers, blend, covariates, gaps, modules, scales, scorers, votes
from omisig.operations.base import KINDS, UNCHANGED, Operation, Scorer, apply_all

__all__ = [
    "KINDS",
    "UNCHANGED",
    "Operation",
    "Scorer",
    "answers",
    "apply_all",
    "blend",
    "covariates",
    "gaps",
    "modules",
    "scales",
    "scorers",
    "votes",
]
