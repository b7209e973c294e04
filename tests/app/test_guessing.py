import pytest
from cohorts import two_groups

from omisig.app.entries import files_of
from omisig.app.guessing import guess_roles
from omisig.app.workspace import new_folder


@pytest.mark.parametrize("is_turned", [False, True])
def test_files_that_are_dropped_together_get_their_roles(tmp_path, is_turned):
    cohort, draft = two_groups(features=80)[0], new_folder(tmp_path, "s")
    values = cohort.values.T if is_turned else cohort.values
    files = {
        "a": values,
        "b": cohort.annotations,
        "c": cohort.samples[["group"]],
        "d": cohort.values.iloc[:, :20],
    }
    with draft.editing() as record:
        for name, table in files.items():
            table.to_csv(draft.folder / "input" / f"{name}.csv")
            record.entries[f"file:input/{name}.csv"] = []
    guess_roles(draft)
    assert list(files_of(draft.entries()).values()) == [
        "tables",
        "annotations",
        "samples",
        "tables",
    ]
