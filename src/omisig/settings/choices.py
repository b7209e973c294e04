"""The values that options may take."""

from functools import cache
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from omisig.errors import InputError

Count = Annotated[int, Field(ge=1)]
Permutations = Annotated[int, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Prevalence = Annotated[float, Field(gt=0, lt=1)]
Keep = Count | Literal["auto", "all"]
Alpha = Annotated[float, Field(gt=0, lt=1)]
# Each has its file in recipes/models.
Model = Literal[
    "consensus", "efsf", "sparse", "ridge", "elastic-net", "plsda", "svm-linear", "svm-rbf", "panel"
]
Scale = Literal["auto", "raw", "counts", "signed", "none"]
Normalisation = Literal["auto", "none", "ratio", "pqn", "median", "quantile", "library"]
AdjustOn = Literal["groups", "all", "controls"]
Imputer = Literal["halfmin", "knn", "em", "svd", "sparse", "mean"]
Linkage = Literal["single", "complete", "average"]
ModuleKind = Literal["none", "kmeans", "hierarchical", "sparse"]
Selector = Literal["t", "fisher", "gini", "stability"]
Member = Literal["forest", "svm"]
Vote = Literal["majority", "weighted"]
Preset = Literal["ensemble", "sparse-metabolites", "sparse-genes"]
Database = Literal["reactome", "wikipathways"]
Orientation = Literal["auto", "samples-in-rows", "samples-in-columns"]

DEFAULT_FALSE_SELECTIONS = 0.1

_adapter = cache(TypeAdapter)


def checked(kind: Any, value: Any, name: str) -> Any:
    """`value` as one of the types above, or an error that names the option."""
    try:
        return _adapter(kind).validate_python(value)
    except ValidationError as error:
        raise InputError(f"{name} cannot be {value!r}: {error.errors()[0]['msg']}.") from None


def one_each(kind: Any, value: Any, n_tables: int, name: str) -> list[Any]:
    """An option that is given once for all tables, or once for each."""
    values = list(value) if isinstance(value, list | tuple) else [value]
    if len(values) not in (1, n_tables):
        raise InputError(f"Give {name} once, or once for each of the {n_tables} tables.")
    return [checked(kind, one, name) for one in values] * (n_tables // len(values))


def default_effort(n_samples: int, n_features: int) -> dict[str, int]:
    """Less repetition where each fit costs more."""
    cost = n_samples * (n_features + 3 * n_samples)
    repeats, permutations = (5, 199) if cost < 3e5 else (3, 99) if cost < 2e6 else (1, 39)
    return {"repeats": repeats, "permutations": permutations}
