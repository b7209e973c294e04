"""The input files of `omisig demo`."""

from pathlib import Path

from omisig.settings import Study
from omisig.simulate import simulate_cohort
from omisig.study.folder import staged, write_csv
from omisig.study.study_file import as_toml


def write_demo_inputs(folder: Path) -> Path:
    """Writes a simulated cohort and its study file, and returns the path of the latter."""
    cohort, folder = simulate_cohort(storage_gap=10, random_state=0), folder.resolve()
    study = Study(
        tables=(folder / "simulated_features.csv",),
        samples=folder / "simulated_samples.csv",
        annotations=folder / "simulated_annotations.csv",
        group="subtype",
        case=("melancholic",),
        control=("control",),
        contrast=("group: depressed vs control", "subtype: anxious vs control"),
        permutations=99,
        adjust=("storage_days",),
    )
    with staged(folder) as stage:
        write_csv(cohort.values.round(1).reset_index(), stage / "simulated_features.csv")
        write_csv(
            cohort.samples.drop(columns="subject").reset_index(), stage / "simulated_samples.csv"
        )
        write_csv(cohort.annotations.reset_index(), stage / "simulated_annotations.csv")
        (stage / "study.toml").write_text(as_toml(study, folder), encoding="utf-8")
    return folder / "study.toml"
