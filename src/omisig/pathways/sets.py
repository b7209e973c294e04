"""Sets of features: classes and pathways, from the annotations or from GMT files."""

from pathlib import Path

import pandas as pd

from omisig.errors import InputError
from omisig.pathways.identifiers import NO_VALUE, columns_like, member_keys
from omisig.readers.cells.source import Source

_CLASS_COLUMNS = (
    r"(chemical |metabolite |compound |lipid |super ?|main ?)?class|super ?pathway|ontology"
)
_SET_COLUMNS = rf"{_CLASS_COLUMNS}|(sub ?)?(pathway|class)s?"
SET_COLUMNS = ["source", "set", "feature"]


def chemical_classes(annotations: pd.DataFrame) -> pd.Series:
    """Each feature's class, or else its pathway, or ""."""
    names = columns_like(annotations, _CLASS_COLUMNS) or columns_like(annotations, _SET_COLUMNS)
    classes = annotations[names[0]] if names else pd.Series("", annotations.index, dtype=str)
    return classes.mask(classes.str.fullmatch(NO_VALUE, case=False), "")


def annotated_sets(annotations: pd.DataFrame) -> pd.DataFrame:
    """A cell may name several sets, between semicolons or bars."""
    parts = [pd.DataFrame(columns=SET_COLUMNS)]
    for name in columns_like(annotations, _SET_COLUMNS):
        labels = annotations[name].str.split(r"[;|]", regex=True).explode().str.strip()
        labels = labels[~labels.str.fullmatch(NO_VALUE, case=False)]
        parts.append(
            pd.DataFrame({"source": name, "set": labels.to_numpy(), "feature": labels.index})
        )
    return pd.concat(parts, ignore_index=True)


def read_gmt(path: Path) -> pd.DataFrame:
    """set and key. A line of the file is a name, a description and the members, between tabs."""
    text = Source(path).text.decode()
    lines = [[cell.strip().strip('"') for cell in line.split("\t")] for line in text.split("\n")]
    rows = [(_title(*cells[:2]), member) for cells in lines for member in cells[2:] if member]
    if not rows:
        raise InputError(
            f"{path} is no GMT file: a line needs a name, a description and members, between tabs."
        )
    table = pd.DataFrame(rows, columns=["set", "member"])
    members = pd.Series(table["member"].unique())
    return table.assign(
        key=table.pop("member").map(dict(zip(members, member_keys(members), strict=True)))
    )


def _title(name: str, description: str) -> str:
    if name.count("%") == 3:  # WikiPathways: name%release%id%species
        return "{0} ({2})".format(*name.split("%"))
    if description.lower() in ("", "na", name.lower()) or "://" in description:
        return name
    # Either field may be the accession.
    shorter, longer = sorted(
        (name, description), key=lambda text: (not text[-1:].isdigit(), len(text))
    )
    return f"{longer[:120]} ({shorter})"


def matched_sets(source: str, members: pd.DataFrame, keys: pd.DataFrame) -> pd.DataFrame:
    return members.merge(keys, on="key").assign(source=source)[SET_COLUMNS].drop_duplicates()
