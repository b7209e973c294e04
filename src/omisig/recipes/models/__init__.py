"""The named models. Each file here defines one as `MODEL`, and is named after it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from omisig.estimators.base import Learner
from omisig.settings import Recipe


@dataclass(frozen=True)
class ModelDefinition:
    learner: Callable[[Recipe, int], Learner]
    """From the recipe and a seed."""
    describe: Callable[[Recipe], str]
    """For the report's Methods, after "The model was"."""
    defaults: Mapping[str, Any] = field(
        default_factory=lambda: {"imputer": "mean", "modules": "none"}
    )
    """For the options that the user leaves unset."""
    own_gaps: str | None = None
    """How the learner deals with gaps, if it needs no imputer."""
    stands_alone: bool = False
    """Its few features are measured without the others, so it cannot normalise and needs them all."""
    ranks_modules: bool = False
    """It is the papers' ensemble, so the markers' modules and ranks can be its own."""
    label: str = ""
    """For a reader, if its name says too little."""
    has_components: bool = False
    """It is PLS, whose readers expect scores and VIP."""
    needs_groups: bool = False
    """It serves two groups or classes, and no number or time."""
    blends_blocks: bool = False
    rivals: tuple[str, ...] = ()
    """The models that are shown beside it."""


def definition(model: str) -> ModelDefinition:
    return import_module(f"{__name__}.{model.replace('-', '_')}").MODEL
