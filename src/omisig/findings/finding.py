"""A code, a severity and the facts."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

Severity = Literal["exclusion", "note", "warning"]


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    facts: dict[str, Any]
    """Text, numbers and lists of them."""
    option: str | None = None
    """The setting that would mend it."""


def note(code: str, option: str | None = None, **facts: Any) -> Finding:
    return Finding(code, "note", _plain(facts), option)


def warning(code: str, option: str | None = None, **facts: Any) -> Finding:
    return Finding(code, "warning", _plain(facts), option)


def exclusion(
    code: str, kind: Literal["sample", "feature"], names: Iterable[str], **facts: Any
) -> Finding:
    """Its words are the reason why these were left out."""
    return Finding(code, "exclusion", _plain({"kind": kind, "names": names, **facts}))


def _plain(facts: dict[str, Any]) -> dict[str, Any]:
    """NumPy's and pandas' values, as those that JSON holds."""
    return {
        name: fact.tolist() if hasattr(fact, "tolist") else fact for name, fact in facts.items()
    }
