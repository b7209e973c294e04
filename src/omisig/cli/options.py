"""The settings, flattened for the command line and grouped for its help."""

from typing import Annotated, Any

from cyclopts import Group, Parameter
from pydantic import create_model

from omisig.settings import Composed, Options
from omisig.settings.options import KEYWORD_OPTIONS

_TITLES = {
    "groups": "Everyday options",
    "columns": "The study's design",
    "use": "Use",
    "selection": "Samples and features",
    "extras": "Further results",
    "search": "What to compare",
    "reading": "Reading the files",
    "validation": "Cross-validation and computing",
    "recipe": "The model",
}
_GROUPS = {
    part: Group(title, sort_key=place) for place, (part, title) in enumerate(_TITLES.items())
}
EVERYDAY, COMPUTING = _GROUPS["groups"], _GROUPS["validation"]
_ALSO_EVERYDAY = ("samples", "annotations", "adjust", "covariate", "subgroup")


def flattened(settings: type[Composed]) -> Any:
    """The type of a command's parameter that takes all of these options."""
    options: dict[str, Any] = {}
    for place, part in settings.parts().items():
        for name, field in part.model_fields.items():
            group = EVERYDAY if name in _ALSO_EVERYDAY else _GROUPS[place]
            flags = [f"--{flag}" for flag, own in KEYWORD_OPTIONS.items() if own == name]
            default = _default_text if field.default else False
            shown = Parameter(name=flags or None, group=group, show_default=default)
            options[name] = (Annotated[field.annotation, shown], field)
    flat = create_model(settings.__name__, __base__=Options, **options)
    return Annotated[flat | None, Parameter(name="*")]


def _default_text(default: Any) -> str:
    return ", ".join(map(str, default)) if isinstance(default, tuple) else str(default)
