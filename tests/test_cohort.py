from dataclasses import replace

import pandas as pd
import pytest

from omisig.cohort import Cohort
from omisig.errors import InputError


def make(ids=("a", "b"), features=("x", "y"), sheet_ids=None, annotated=None):
    return Cohort(
        pd.DataFrame(1.0, index=list(ids), columns=list(features)),
        pd.DataFrame(index=list(sheet_ids or ids)),
        pd.DataFrame(index=list(annotated or features)),
    )


def test_repr_gives_the_size_and_no_data():
    assert repr(make()) == "<Cohort of 2 samples and 2 features, format 'table'>"


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"ids": "aa"}, "sample ids 'a' repeat"),
        ({"features": "xx"}, "features 'x' repeat"),
        ({"sheet_ids": "ba"}, "same order"),
        ({"annotated": "x"}, "a row for each column"),
    ],
)
def test_parts_must_line_up(parts, message):
    with pytest.raises(InputError, match=message):
        make(**parts)


def test_every_injection_is_a_sample_unless_said():
    assert make().roles.to_dict() == {"a": "sample", "b": "sample"}
    with pytest.raises(InputError, match="`roles` must hold"):
        replace(make(), roles=pd.Series({"a": "qc", "b": "pool"}))
