"""What each dropped file is for. The page shows the guess, and the user can change it."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from omisig.app.entries import files_of
from omisig.app.workspace import Draft
from omisig.cohort import Cohort
from omisig.errors import InputError
from omisig.readers import read_cohort

_BY_ENDING = {".gmt": "pathways", ".omisig": "model", ".cls": "samples"}
# A sample sheet can pass for a table of a few numbers.
_FEWEST_FEATURES = 10


def guess_roles(draft: Draft) -> None:
    """For the files that have none. The largest is taken for the table, and the rest are tried with it."""
    roles = {draft.folder / path: role for path, role in files_of(draft.entries()).items()}
    new = sorted((path for path in roles if not roles[path]), key=lambda path: -path.stat().st_size)
    for path in new:
        roles[path] = _role(path, roles)
    if new:
        with draft.editing() as record:
            record.entries |= {
                f"file:{one.relative_to(draft.folder).as_posix()}": [roles[one]] for one in new
            }


def _read(table: Path, **options: Any) -> Cohort | None:
    with suppress(InputError):
        return read_cohort(table, **options)
    return None


def _is_a_block(cohort: Cohort, main: Cohort | None) -> bool:
    shares_samples = main is None or cohort.values.index.isin(main.values.index).any()
    return shares_samples and cohort.values.shape[1] >= max(
        _FEWEST_FEATURES, cohort.samples.shape[1]
    )


def _role(path: Path, roles: dict[Path, str]) -> str:
    if known := next(
        (_BY_ENDING[one] for one in map(str.lower, path.suffixes) if one in _BY_ENDING), None
    ):
        return known
    table = next((one for one, role in roles.items() if role == "tables"), None)
    if not table:
        return "tables"
    if (main := _read(table)) and path in main.sources:
        return "beside"
    if (alone := _read(path)) and _is_a_block(alone, main):
        return "tables"
    free = [role for role in ("samples", "annotations") if role not in roles.values()]
    # Or annotations would pass for the sample sheet of a table that is read the other way round.
    orientation = (main and main.orientation) or "auto"
    for role in free:
        if _read(table, orientation=orientation, **{role: path}):
            return role
    # Its error then says why it does not fit.
    return next(iter(free), "beside")
