"""What a study tells the user besides its figures."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd


@dataclass
class Log:
    exclusions: list[tuple[str, str, str]] = field(default_factory=list)
    """Whether a sample or a feature, its name, and the reason."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def exclude(self, kind: str, names: Iterable[str], reason: str) -> None:
        self.exclusions += [(kind, name, reason) for name in names]

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.exclusions, columns=["kind", "name", "reason"])
