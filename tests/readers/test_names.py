import pytest

from omisig.errors import InputError
from omisig.readers import find_column, read_names


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.txt", "\ufeff1,6-anhydroglucose\r\n\r\n# a comment\r\n urea \r\n"),
        ("list.csv", "1,6-anhydroglucose\nurea"),
        ("list.csv", 'feature,reason\n"1,6-anhydroglucose",drug\nurea,'),
        ("list.tsv", "1,6-anhydroglucose\tdrug\nurea\tdiet"),
    ],
)
def test_read_names(write, name, text):
    assert read_names(write(text, name)) == ["1,6-anhydroglucose", "urea"]


def test_an_empty_list(write):
    assert read_names(write("")) == []


def test_find_column():
    columns = ["Age", "AGE", "Study group"]
    assert find_column(columns, "AGE") == "AGE"
    assert find_column(columns, " study  GROUP") == "Study group"
    with pytest.raises(InputError, match="any of 'Age', 'AGE'"):
        find_column(columns, "age")
    with pytest.raises(InputError, match="closest are 'Study group'"):
        find_column(columns, "grup")
