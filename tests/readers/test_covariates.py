import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from omisig.errors import InputError
from omisig.readers import as_covariate


def covariate(cells):
    return as_covariate(pd.Series(cells, [f"S{i}" for i in range(len(cells))], name="x"))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", " 2.5", "NA", "", "n.d."], [1, 2.5, np.nan, np.nan, np.nan]),
        (["23,5", "1.020,25"], [23.5, 1020.25]),
        (["20200101", "123", "20200102"], [20200101, 123, 20200102]),
        (["", ""], [np.nan, np.nan]),
        (["1970-01-02 12:00", "1/1/70 6:00 pm"], [25570.5, 25569.75]),
    ],
)
def test_numbers(cells, expected):
    result = covariate(cells)
    assert result.dtype == np.float64
    assert_array_equal(result, expected)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%Y%m%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%y",
        "%d-%b-%y",
        "%d%b%Y",
        "%B %d, %Y",
        "%a, %d %B %Y",
        "%Y-%m-%dT%H:%M:%SZ",
        "%m/%d/%y %I:%M %p",
    ],
)
def test_dates(spelling):
    dates = pd.to_datetime(["2020-02-01", "1999-03-25"]).strftime(spelling)
    assert_array_equal(covariate([*dates, "NA"]), [43862, 36244, np.nan])


def test_categories_are_unified_whatever_the_order():
    cells = ["male ", "Male", "MALE", "Male", "None", "n/a", ""]
    expected = ["Male"] * 4 + ["None", "?", "?"]
    assert covariate(cells).fillna("?").tolist() == expected
    assert covariate(cells[::-1]).fillna("?").tolist() == expected[::-1]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2020", "03/04/2020"], "'S0' holds '01/02/2020'.*YYYY-MM-DD"),
        (["25/02/2020", "02/25/2020"], "'S1' holds '02/25/2020'.*another order"),
        (["2020-02-30", "2020-01-01"], "'S0' holds '2020-02-30'"),
        (["2020-02-01", "2020-01-01", "soon"], "'S2' holds 'soon'.*mostly dates"),
        (["", "1", "2", "forty"], "'S3' holds 'forty'.*Correct or empty"),
        (["1", "2", "inf"], "'S2' holds 'inf'"),
        (["1", "2", "<0.5"], "'S2' holds '<0.5'"),
    ],
)
def test_bad_covariates(cells, message):
    with pytest.raises(InputError, match=message):
        covariate(cells)


def test_a_date_that_lost_its_format_in_a_spreadsheet():
    assert_array_equal(covariate(["2024-03-05"]), covariate(["45356"]))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [(["41", "-999", "-3"], [41, np.nan, -3]), (["41", "-99", "-60"], [41, -99, -60])],
)
def test_a_code_for_missing_lies_far_below_the_rest(read, cells, expected):
    assert_array_equal(covariate(cells), expected)
    cohort = read("sample_id,a,b,c\nS1," + ",".join(cells))
    assert_array_equal(cohort.values.iloc[0], expected)
    assert bool(cohort.notes) == np.isnan(expected).any()
