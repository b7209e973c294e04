"""Every option, once. A field's docstring is its help."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from omisig.errors import InputError
from omisig.settings.choices import (
    DEFAULT_FALSE_SELECTIONS,
    AdjustOn,
    Alpha,
    Count,
    Database,
    Imputer,
    Keep,
    Linkage,
    Member,
    Model,
    ModuleKind,
    Normalisation,
    Orientation,
    Permutations,
    Preset,
    Prevalence,
    Scale,
    Selector,
    Share,
    Vote,
)
from omisig.settings.options import Options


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


class Groups(Options):
    """What is to be predicted: two groups, several classes, a number, or the time to an event."""

    group: str | None = None
    """The column that holds the groups."""
    case: tuple[str, ...] = ()
    """The label of the cases. May repeat, to pool labels."""
    control: tuple[str, ...] = ()
    """The label of the controls. May repeat, to pool labels."""
    classes: tuple[str, ...] = ()
    """A label of the group column. Repeat it for each of three or more classes."""
    outcome: str | None = None
    """The column of a number to predict, such as a severity score."""
    time: str | None = None
    """The column of times until the event, or until a subject was last seen without it."""
    event: str | None = None
    """The column that says whether the event happened."""
    event_label: tuple[str, ...] = ()
    """The label that means the event, unless that is 1, yes or true. May repeat."""
    horizon: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """The time up to which risks are given. Unset: that by which half the events had happened."""

    @property
    def kind(self) -> str:
        """That of the outcome."""
        asked = {
            "two groups": self.case or self.control,
            "classes": self.classes,
            "continuous": self.outcome,
            "survival": self.time or self.event or self.event_label or self.horizon,
        }
        kinds = [kind for kind, is_asked in asked.items() if is_asked] or ["two groups"]
        if len(kinds) > 1 or (self.group and kinds[0] in ("continuous", "survival")):
            raise InputError(
                "Ask one question: --group with --case and --control, --group with --class, "
                "--outcome, or --time with --event."
            )
        return kinds[0]

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.group, self.outcome, self.time, self.event) if name]

    @property
    def main_column(self) -> str | None:
        return next(iter(self.columns), None)

    @property
    def labels(self) -> dict[str, list[str]]:
        """By column, the labels that mark a study sample. With none, any number but 0 does."""
        return {name: [*self.case, *self.control, *self.classes] for name in self.columns[:1]}


class Columns(Options):
    """The sample columns that describe the study's design."""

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


class Use(Options):
    """Where the model is put to use."""

    prevalence: Prevalence | None = None
    """The share of cases that the probabilities assume. Unset: that of the training samples."""


class Selection(Options):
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


AIMS = ("specificity", "sensitivity")


class Recipe(Options):
    """What is fitted, from the raw table to the model."""

    scale: tuple[Scale, ...] = ("auto",)
    """What the values are: raw intensities, counts, raw with negatives, or fit to use."""
    normalise: tuple[Normalisation, ...] = ("auto",)
    """How samples are brought to one level. Auto: counts always, others if the groups differ in it."""
    max_missing: Share = 0.8
    """Drop features that are missing in a larger share of the training samples."""
    adjust: tuple[str, ...] = ()
    """A confounder: only samples that are alike in it are compared. May repeat."""
    adjust_on: AdjustOn = "groups"
    """Where a confounder's effect is measured: within the groups, or as the papers do."""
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
    specificity: Prevalence | None = None
    """Set the cut-off so that this share of controls is cleared, such as 0.9."""
    sensitivity: Prevalence | None = None
    """Set the cut-off so that this share of cases is found."""

    @property
    def aim(self) -> tuple[str, float] | None:
        """The rate that the cut-off is set for, and its value."""
        given = [(name, getattr(self, name)) for name in AIMS if getattr(self, name)]
        if len(given) > 1:
            raise InputError(
                "One cut-off cannot fix both --specificity and --sensitivity. Give one."
            )
        return given[0] if given else None

    def for_model(self, model: str, **options: object) -> Recipe:
        """Another model at its own defaults, after the same preparation."""
        preparation = ("scale", "normalise", "max_missing", "adjust", "adjust_on", *AIMS)
        kept = {name: getattr(self, name) for name in preparation}
        return Recipe.parse({**kept, "model": model, **options})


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


class Extras(Options):
    """What a run does besides evaluating its model."""

    contrast: tuple[str, ...] = ()
    """A further comparison, as "COLUMN: CASE vs CONTROL". Pool labels with " or ". May repeat."""
    subgroup: tuple[str, ...] = ()
    """A column in whose every level the performance is shown, such as sex. May repeat."""
    describe: tuple[str, ...] = ()
    """A column for the table of subjects. It changes no result. May repeat."""
    panel: tuple[str, ...] = ()
    """An analyte of the small panel, if you choose them yourself. May repeat."""
    panel_from: str | None = None
    """Choose the panel from one block, by its name, or from the features that are identified."""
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


class GridRecipe(Recipe):
    model: Literal["efsf", "sparse"] = "efsf"
    """The recipe whose values fill in what the grid leaves open."""


class Search(Options):
    """Which recipes to compare."""

    preset: tuple[Preset, ...] = ()
    """An experiment of the papers. May repeat. With no grid either, the first two are run."""
    grid: Grid = Grid()
    feature_list: tuple[Path, ...] = ()
    """A file of features, one a line. The grid runs on these alone too. May repeat."""
    optimistic: bool = False
    """Also show the figures when preprocessing and modules are fitted on all samples first."""
