"""What is predicted. One file for each kind."""

from omisig.outcomes.base import Outcome, Sizes
from omisig.outcomes.two_groups import TwoGroups, as_two_groups

__all__ = ["Outcome", "Sizes", "TwoGroups", "as_two_groups"]
