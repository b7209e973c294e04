"""What is predicted. One file for each kind."""

from omisig.outcomes.base import Outcome, Sizes
from omisig.outcomes.classes import Classes
from omisig.outcomes.continuous import Continuous
from omisig.outcomes.survival import Survival
from omisig.outcomes.two_groups import TwoGroups, as_two_groups

KINDS: dict[str, type[Outcome]] = {
    one.kind: one for one in (TwoGroups, Classes, Continuous, Survival)
}

__all__ = [
    "KINDS",
    "Classes",
    "Continuous",
    "Outcome",
    "Sizes",
    "Survival",
    "TwoGroups",
    "as_two_groups",
]
