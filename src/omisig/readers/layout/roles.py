"""Tell study samples from quality controls, blanks and standards, by their labels or ids."""

from collections.abc import Sequence

import numpy as np

from omisig.cohort import BLANK, QC, SAMPLE, STANDARD
from omisig.readers.layout.vocabulary import named

_SERIAL = r"( (level|l))?( \d+)*"
_QC = (
    r"(pool(ed)? |reference |study |sample |[bt])?(qc|quality control)s?"
    r"( (pool(ed)?|samples?|low|mid|medium|high))?|(study |sample )?pool(s|ed)?( samples?)?"
)
_BLANK = (
    r"((solvent|process|procedural|extraction|method|reagent|water|matrix|sample|qc) )?"
    r"(blanks?|blk)( samples?)?"
)
_MIXTURE = r"calibrators?|calibration (standard|curve)s?|(standards?|std) mix(ture)?"
_LABELS = {QC: _QC, BLANK: _BLANK, STANDARD: _MIXTURE}
# Anywhere else these could be a diet, a treatment arm or a reference group.
_TYPES = {
    QC: rf"{_QC}|ltr|sr|(long term|study|external) reference|reference material|nist.*|srm.*",
    BLANK: rf"{_BLANK}|zero( sample)?|solvent",
    STANDARD: rf"{_MIXTURE}|standards?|std|cal|calibration",
}
_WORD_IN_ID = r"(.*[^a-z])?({})([^a-z].*)?"
_IDS = {
    QC: _WORD_IN_ID.format("(pool(ed)?)?qc(pool)?") + "|pool(ed)?",
    BLANK: _WORD_IN_ID.format("blank") + f"|{_BLANK}|empty well",
    STANDARD: _MIXTURE,
}
# Olink's files without a column of sample types mark their control wells only so.
_MAKERS_IDS = {name: {STANDARD: "control( sample.*)?"} for name in ("olink", "olink-wide")}
_CONTROL_WELLS = 10 / 96


def roles_of_labels(labels: Sequence[str]) -> np.ndarray:
    """Read a column of groups, in which only unmistakable words count."""
    return _roles(labels, _LABELS)


def roles_of_types(types: Sequence[str]) -> np.ndarray:
    """Read a column that exists to say what each injection is."""
    return _roles(types, _TYPES)


def roles_of_ids(ids: Sequence[str], format: str) -> np.ndarray:
    roles, of_maker = _roles(ids, _IDS), _roles(ids, _MAKERS_IDS.get(format, {}))
    # More than a plate's few wells are the study's own controls.
    return first_said(roles, of_maker) if (of_maker != SAMPLE).mean() <= _CONTROL_WELLS else roles


def first_said(first: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """For each injection, the first of several readings that makes it no study sample."""
    for other in others:
        first = np.where(first == SAMPLE, other, first)
    return first


def _roles(labels: Sequence[str], words: dict[str, str]) -> np.ndarray:
    roles = np.full(len(labels), SAMPLE, object)
    for role, pattern in words.items():
        roles[named(labels, f"({pattern}){_SERIAL}")] = role
    return roles
