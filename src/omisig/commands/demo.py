"""The input files of `omisig demo`."""

from pathlib import Path

from omisig.files.writer import writing
from omisig.settings import Study
from omisig.simulate import simulate_cohort
from omisig.storage.folder import as_csv
from omisig.storage.study_file import as_toml


def write_demo_inputs(folder: Path) -> Path:
    """Writes a simulated cohort and its study file, and returns the path of the latter."""
    cohort, folder = simulate_cohort(storage_gap=10, random_state=0), folder.resolve()
    options = {
        "tables": folder / "simulated_features.csv",
        "samples": folder / "simulated_samples.csv",
        "annotations": folder / "simulated_annotations.csv",
        "group": "subtype",
        "case": "melancholic",
        "control": "control",
        "contrast": ("group: depressed vs control", "subtype: anxious vs control"),
        "permutations": 99,
        "adjust": "storage_days",
    }
    tables = {
        "features": cohort.values.round(1),
        "samples": cohort.samples.drop(columns="subject"),
        "annotations": cohort.annotations,
    }
    with writing(folder, "demo") as writer:
        for name, table in tables.items():
            writer.add(f"simulated_{name}.csv", as_csv(table.reset_index()))
        writer.add("study.toml", as_toml(Study.parse(options), folder).encode())
    return folder / "study.toml"
