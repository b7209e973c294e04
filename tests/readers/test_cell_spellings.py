import numpy as np
import pytest
from numpy.testing import assert_array_equal

from omisig.errors import InputError


def table(*cells, separator="\t"):
    rows = [("sample_id", "alanine", "urea")]
    rows += [(f"S{i}", cell, "1") for i, cell in enumerate(cells)]
    return "\n".join(separator.join(row) for row in rows)


def test_numbers_parse_exactly_as_float_does_across_chunks(read):
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(300, 300)) * 10.0 ** rng.integers(-300, 28, (300, 300))
    cells = [[repr(x) for x in row] for row in numbers.tolist()]
    cells[0][:6] = ["+1", "5.", ".5", "1E+3", "4.9e-324", "9007199254740993"]
    cells[1][:3] = [" 0.1 ", "1e-999", "0.1000000000000000055511151231257827"]
    lines = [",".join(["sample_id", *(f"m{j}" for j in range(300)), "drawn"])]
    lines += [",".join([f"S{i}", *row, "2020-01-01" * (i == 299)]) for i, row in enumerate(cells)]
    assert_array_equal(read("\n".join(lines)).values, [[float(c) for c in row] for row in cells])


@pytest.mark.parametrize("word", ["", " ", "NA", "n/a", "NaN", "null", "----", ".", "#DIV/0!"])
def test_missing_spellings(read, word):
    cohort = read(table("2", word))
    assert_array_equal(cohort.values.alanine, [2, np.nan])
    assert cohort.missing == 1


@pytest.mark.parametrize("word", ["< LOD", "<LOQ", "<0.05", "< 0,5", "n.d.", "ND", "BDL"])
@pytest.mark.parametrize(("other", "expected"), [(2, 0), (-2, np.nan)])
def test_below_detection_is_zero_unless_values_are_signed(read, word, other, expected):
    cohort = read(table(str(other), word))
    assert_array_equal(cohort.values.alanine, [other, expected])
    assert cohort.missing == 1
    assert "below detection" in cohort.notes[-1]


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1,5", "1,234"], "\t", [1.5, 1.234]),
        (["1.5", "1,234"], "\t", [1.5, 1234]),
        (["1,234,567", "1,234"], "\t", [1234567, 1234]),
        (["1.234,5", "1.234"], ";", [1234.5, 1234]),
        (["1,234", "2,345"], ";", [1.234, 2.345]),
        (["1.5", "1.234"], ";", [1.5, 1.234]),
        (["1\u202f234,5", "−2,5e-1"], ";", [1234.5, -0.25]),
        (["1'234.5", "2"], ";", [1234.5, 2]),
        (['"1,234"', "12"], ",", [1234, 12]),
    ],
)
def test_decimal_marks_and_thousands(read, cells, separator, expected):
    assert read(table(*cells, separator=separator)).values.alanine.tolist() == expected


@pytest.mark.parametrize(
    ("cells", "separator", "message"),
    [
        (["1,234", "12"], "\t", "'S0' holds '1,234'.*decimals or thousands"),
        (["12", "1.234"], ";", "'S1' holds '1.234'.*decimals or thousands"),
        (["5.125", "6.250", "3,5"], "\t", "'S2' holds '3,5'.*one decimal mark"),
        (["1.5", "2.5", "3,5"], "\t", "'S2' holds '3,5'.*one decimal mark"),
    ],
)
def test_unclear_numbers_are_not_guessed(read, cells, separator, message):
    with pytest.raises(InputError, match=message):
        read(table(*cells, separator=separator))


@pytest.mark.parametrize("word", ["oops", "inf", "+Infinity", "1e999", "1.2.3", ">100", "0x10"])
def test_a_stray_cell_is_named(read, word):
    with pytest.raises(InputError, match="row 3, column 2: 'alanine' of sample 'S1' holds"):
        read(table("1", word, "3"))


def test_a_feature_that_is_mostly_one_unknown_word_is_not_dropped(read):
    with pytest.raises(InputError, match="'absent'"):
        read(table("1", "absent", "absent"))


def test_a_sample_of_words_is_not_dropped(read):
    with pytest.raises(InputError, match="sample 'S2' holds 'failed'"):
        read("sample_id,a,b\nS1,1,2\nS2,failed,failed\nS3,5,6")


@pytest.mark.parametrize("cells", ["12.3%\t4%", "12,3 %\t4 %"])
def test_percentages_are_numbers(read, cells):
    cohort = read(f"sample\ta\tb\nS1\t{cells}\nS2\t{cells}")
    assert cohort.values.to_numpy().tolist() == [[12.3, 4]] * 2


def test_a_huge_number_is_named(read):
    with pytest.raises(ValueError, match="'b' of sample 'S2' holds '1e300'"):
        read("sample,a,b\nS1,1.5,2.5\nS2,1.5,1e300")
