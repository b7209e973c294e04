"""Every option, once: the command line, the study file and Python all use these models.

This module imports no numeric library, so that `omisig --help` is instant.
"""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, field_validator

from omisig.errors import InputError

Count = Annotated[int, Field(ge=1)]
Permutations = Annotated[int, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Prevalence = Annotated[float, Field(gt=0, lt=1)]
Keep = Count | Literal["auto", "all"]
Alpha = Annotated[float, Field(gt=0, lt=1)]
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

_Single = str | int | float | Path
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

    @property
    def input_files(self) -> list[Path]:
        options = [value if isinstance(value, tuple) else (value,) for _, value in self]
        return [item for values in options for item in values if isinstance(item, Path)]

    def with_defaults(self, defaults: dict[str, Any]) -> Self:
        """Fill in those of the options that this model has and that are unset."""
        unset = {name: value for name, value in defaults.items() if getattr(self, name, 0) is None}
        return self.model_copy(update=unset)

    def part(self, kind: type["_Part"]) -> "_Part":
        return kind.model_construct(**{name: getattr(self, name) for name in kind.model_fields})


_Part = TypeVar("_Part", bound=Options)


class Reading(Options):
    """How to read the input files. With several tables, give an option once or once for each."""

    samples: Path | None = None
    """Sample sheet, joined to the table by sample id."""
    annotations: Path | None = None
    """Feature annotations, joined by feature name."""
    format: tuple[str, ...] = ()
    """The table's format, if it should not be recognised automatically."""
    sheet: tuple[str, ...] = ()
    """The workbook sheet that holds the table."""
    orientation: tuple[Orientation, ...] = ()
    """Whether samples are the table's rows or its columns."""
    id_column: str | None = None
    """The column of sample ids."""
    sample_column: tuple[str, ...] = ()
    """A column of the table that describes samples and is no feature. May repeat."""
    feature_column: tuple[str, ...] = ()
    """A column that is a feature although its name sounds clinical. May repeat."""


class Labels(Reading):
    group: str | None = None
    """The column that holds the groups."""
    case: tuple[str, ...] = ()
    """The label of the cases. May repeat, to pool labels."""
    control: tuple[str, ...] = ()
    """The label of the controls. May repeat, to pool labels."""
    subject: str | None = None
    """The column that says whose sample it is. Unset: found by its name, or from the ids. Or none."""
    sets: str | None = None
    """The column of matched sets, families or cages. Unset: found by its name. Or none."""
    batch: str | None = None
    """The column of batches. Groups are compared within them. Unset: found by its name. Or none."""
    site: str | None = None
    """The column of sites. As for batch, and each site is also left out in turn."""
    order: str | None = None
    """The column of the injection order, which is balanced for. Unset: found by its name. Or none."""

    @property
    def design_columns(self) -> dict[str, str | None]:
        return {name: getattr(self, name) for name in ("subject", "sets", "batch", "site", "order")}


class Scoring(Labels):
    """Everything that `omisig predict` needs. Unset labels are those of the training study."""

    prevalence: Prevalence | None = None
    """The share of cases that the probabilities assume. Unset: that of the training samples."""


class Selection(Labels):
    """Which samples and features to study."""

    tables: tuple[Path, ...] = ()
    """The tables of measurements, each a block."""
    covariate: tuple[str, ...] = ()
    """A column to test against the group and to use in a baseline. The headline stays. May repeat."""
    correct_drift: bool = True
    """Correct drift and batch levels from pooled QC injections, if there are any."""
    max_qc_variation: Annotated[float, Field(ge=0)] = 0.3
    """Drop features whose relative SD in the QC injections is higher. 0 keeps all."""
    blank_ratio: Annotated[float, Field(ge=0)] = 3.0
    """Drop features whose mean is below this multiple of their level in the blanks. 0 keeps all."""
    exclude_samples: tuple[str, ...] = ()
    """A rule such as "storage_days>=200" or "sample_id==S17". May repeat."""
    exclude_features: Path | None = None
    """A file of features to leave out, one a line."""


class Preparation(Options):
    """The steps that come before every model."""

    scale: tuple[Scale, ...] = ("auto",)
    """What the values are: raw intensities, counts, raw with negatives, or fit to use."""
    normalise: tuple[Normalisation, ...] = ("auto",)
    """How samples are brought to one level. Auto: counts always, others if the groups differ in it."""
    max_missing: Share = 0.8
    """Drop features that are missing in a larger share of the training samples."""
    adjust: tuple[str, ...] = ()
    """A confounder: cases are compared with controls who are alike in it. May repeat."""
    adjust_on: AdjustOn = "groups"
    """Where a confounder's effect is measured: within the groups, or as the papers do."""


class Recipe(Preparation):
    """What is fitted, from the raw table to the classifier."""

    model: Model = "consensus"
    """The recipe. Options left unset take its values."""
    imputer: Imputer | None = None
    """How gaps are filled."""
    modules: ModuleKind | None = None
    """How correlated features are grouped."""
    n_modules: Count | None = None
    """The number of modules. Unset: 100, or half the features if that is fewer."""
    linkage: Linkage = "average"
    """The linkage of hierarchical modules."""
    alpha: Alpha = 0.2
    """Sparse coding's lambda: the correlation that a feature needs to join a module."""
    selector: Selector = "gini"
    """How each member of the ensemble ranks modules or features."""
    keep: Keep | None = None
    """How many each member keeps: a number, auto or all."""
    member: Member = "forest"
    """The ensemble's classifier."""
    vote: Vote = "majority"
    """How members' answers combine."""
    n_members: Count = 30
    """The number of undersamples."""
    n_trees: Count = 100
    """Trees in each forest."""
    replace: bool = False
    """Undersample with replacement."""


class Validation(Options):
    """How performance is estimated."""

    folds: Annotated[int, Field(ge=2)] = 10
    """Cross-validation folds; fewer are used when a group is smaller."""
    repeats: Count | None = None
    """Repeats of the cross-validation. Unset: 5, or fewer on a large table."""
    seed: Annotated[int, Field(ge=0)] = 0
    """The same seed gives the same results, for any number of jobs."""
    jobs: Annotated[int, Field(ge=-1)] = 0
    """Cores to use; 0 or -1 means all."""
    scheduler: str | None = None
    """The address of a dask scheduler. The data are sent to its workers."""


class Analysis(Validation, Recipe, Selection):
    """What `omisig run` and `omisig compare` share."""

    @property
    def named_columns(self) -> list[str]:
        named = (self.group, *self.design_columns.values(), *self.adjust, *self.covariate)
        return [name for name in named if name]


class Study(Analysis):
    """Everything that `omisig run` needs."""

    contrast: tuple[str, ...] = ()
    """A further comparison, as "COLUMN: CASE vs CONTROL". Pool labels with " or ". May repeat."""
    permutations: Permutations | None = None
    """Label permutations, each a full refit; 0 skips the test. Unset: 199, or fewer on a large table."""
    prevalence: Prevalence | None = None
    """The share of cases where the test would be used, for predictive values and net benefit."""
    pathways: tuple[Annotated[Database | Path, Field(union_mode="left_to_right")], ...] = ()
    """A GMT file, or reactome or wikipathways once downloaded. May repeat."""
    synonyms: tuple[Path, ...] = ()
    """A table of names with their HMDB, KEGG, ChEBI or gene ids. May repeat."""
    false_selections: Annotated[float, Field(gt=0, le=10)] = DEFAULT_FALSE_SELECTIONS
    """The expected number of false selections allowed among the stable markers."""


class Grid(Options):
    """The values to cross. An axis left empty takes the recipe's own value."""

    imputer: tuple[Imputer, ...] = ()
    modules: tuple[ModuleKind, ...] = ()
    linkage: tuple[Linkage, ...] = ()
    n_modules: tuple[Count, ...] = ()
    alpha: tuple[Alpha, ...] = ()
    selector: tuple[Selector, ...] = ()
    keep: tuple[Keep, ...] = ()
    member: tuple[Member, ...] = ()
    vote: tuple[Vote, ...] = ()


class Comparison(Analysis):
    """Everything that `omisig compare` needs."""

    model: Literal["efsf", "sparse"] = "efsf"
    """The recipe whose values fill in what the grid leaves open."""
    preset: tuple[Preset, ...] = ()
    """An experiment of the papers. May repeat. With no grid either, the first two are run."""
    grid: Grid = Grid()
    feature_list: tuple[Path, ...] = ()
    """A file of features, one a line. The grid runs on these alone too. May repeat."""
    optimistic: bool = False
    """Also show the figures when preprocessing and modules are fitted on all samples first."""
