"""Two-class models."""

from omisig.learners.ensemble import UndersamplingEnsemble

__all__ = ["UndersamplingEnsemble"]
