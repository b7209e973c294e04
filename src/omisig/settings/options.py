"""A part of the settings, and settings that are composed of parts."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from omisig.errors import InputError

# The command line's name for an option, where Python reserves that word.
KEYWORD_OPTIONS = {"class": "classes"}
_Single = str | int | float | Path


def explain(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = problem["loc"]
    name = f"grid.{place[1]}" if place[0] == "grid" and len(place) > 1 else place[0]
    if problem["type"] == "extra_forbidden":
        return f"{name!r} is not an option."
    return f"{name} cannot be {problem['input']!r}: {problem['msg']}."


def _choices(kind: Any) -> set[str]:
    """The words of every Literal inside a type."""
    return {kind} if isinstance(kind, str) else set().union(*map(_choices, get_args(kind)))


class Options(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, value: Any, info: Any) -> Any:
        """One value serves for a list, and a choice may be in any letter case, as halfMin is."""
        field = cls.model_fields[info.field_name]
        choices = _choices(field.annotation)

        def chosen(one: Any) -> Any:
            return one.lower() if isinstance(one, str) and one.lower() in choices else one

        if isinstance(value, list | tuple):
            return tuple(map(chosen, value))
        is_one_of_several = isinstance(field.default, tuple) and isinstance(value, _Single)
        return (chosen(value),) if is_one_of_several else chosen(value)

    @classmethod
    def parse(cls, options: dict[str, Any], source: str = "") -> Self:
        try:
            return cls.model_validate(options)
        except ValidationError as error:
            raise InputError(source + explain(error)) from None

    def with_defaults(self, defaults: dict[str, Any]) -> Self:
        """Fill in those of the options that this part has and that are unset."""
        unset = {name: value for name, value in defaults.items() if getattr(self, name, 0) is None}
        return self.model_copy(update=unset)


class Composed(BaseModel):
    """Each field is a part. The command line, the study file and Python name the options flat."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @classmethod
    def parts(cls) -> dict[str, type[Options]]:
        fields: dict[str, Any] = cls.model_fields
        return {name: field.annotation for name, field in fields.items()}

    @classmethod
    def option_names(cls) -> set[str]:
        return {name for part in cls.parts().values() for name in part.model_fields}

    @classmethod
    def parse(cls, options: dict[str, Any], source: str = "") -> Self:
        known = cls.option_names()
        options = {KEYWORD_OPTIONS.get(name, name): value for name, value in options.items()}
        for name in (name for name in options if name not in known):
            raise InputError(f"{source}{name!r} is not an option.")
        parts: dict[str, Any] = {
            place: part.parse(_own(part, options), source) for place, part in cls.parts().items()
        }
        return cls.model_construct(**parts)

    def flat(self, **how: Any) -> dict[str, Any]:
        """`how` is as for pydantic's `model_dump`."""
        return {name: value for _, part in self for name, value in part.model_dump(**how).items()}

    def with_defaults(self, defaults: dict[str, Any]) -> Self:
        return self.model_copy(update={place: part.with_defaults(defaults) for place, part in self})

    def with_options(self, **options: Any) -> Self:
        parts = {place: part.model_copy(update=_own(type(part), options)) for place, part in self}
        return self.model_copy(update=parts)

    @property
    def input_files(self) -> list[Path]:
        return list(_paths(tuple(self.flat().values())))


def _own(part: type[Options], options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in part.model_fields}


def _paths(value: Any) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            yield from _paths(item)


def map_paths(value: Any, change: Callable[[Path], Any]) -> Any:
    if isinstance(value, dict):
        return {key: map_paths(item, change) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [map_paths(item, change) for item in value]
    return change(value) if isinstance(value, Path) else value
