import pytest

from omisig.errors import InputError

TABLE = "sample_id,a,crp\n007,1,2\n7,3,4\n12-A,5,6"


def test_sheet_in_any_order_with_extra_and_absent_samples(read):
    cohort = read(TABLE, "group;tube\n x ;12-a\nz;99\ny;007")
    assert list(cohort.samples.group.items()) == [("007", "y"), ("7", ""), ("12-A", "x")]
    assert [note.split(": ")[-1] for note in cohort.notes] == ["'7'.", "'99'."]
    assert [path.name for path in cohort.sources] == ["table.csv", "sheet.csv"]


def test_ids_match_in_either_unicode_form(read):
    cohort = read("sample_id,a\nRene\u0301,1\nS2,2", "id,group\nRen\u00e9,x\nS2,y")
    assert cohort.samples.group.tolist() == ["x", "y"]


def test_sheet_written_by_r(read):
    cohort = read(TABLE, '"group"\n"007","x"\n"7","y"\n"12-A","x"')
    assert cohort.samples.group.tolist() == ["x", "y", "x"]


def test_numeric_ids_under_any_name_are_found_by_the_sheet(read):
    cohort = read("tube,a\n11,1\n12,2\n13,3", "tube,group\n13,x\n12,y\n11,z")
    assert cohort.samples.group.to_dict() == {"11": "z", "12": "y", "13": "x"}


def test_row_counters_do_not_outrank_ids(read):
    cohort = read(",tube,a\n0,T1,1\n1,T2,2\n2,T3,3", ",tube,group\n0,T3,x\n1,T2,y\n2,T9,z")
    assert cohort.samples.group.to_dict() == {"T1": "", "T2": "y", "T3": "x"}


def test_a_column_of_the_sheet_is_no_feature(read):
    cohort = read(TABLE, "id,CRP\n007,2.0\n7,\n12-A,6", sample_columns=["crp"])
    assert list(cohort.values) == ["a"]
    assert cohort.samples.to_dict("list") == {"CRP": ["2.0", "4", "6"]}


def test_a_numeric_copy_of_the_group_is_no_conflict(read):
    cohort = read("id,group,a\np,0,1\nq,1,2", "id,group\np,x\nq,y", sample_columns=["group"])
    assert cohort.samples.group.tolist() == ["x", "y"]


@pytest.mark.parametrize(
    ("table", "sheet", "message"),
    [
        (TABLE, "id,group\n7,x\n7,y", "several rows for '7'"),
        (TABLE, "id,group\nP1,x\nP2,y", "such as '007'.*has 'P1'"),
        ("id,group,a\np,x,1\nq,y,2", "id,group\np,x\nq,x", "'q' is 'y' in the table but 'x'"),
        ("id,group,a\np,x,1\nq,y,2", "id,group\np,y\nq,x", "'p' is 'x' in the table but 'y'"),
        ("age,a\n5.5,1.5\n6.5,2.5", "id,group\n1,x\n2,y", "no column of sample ids"),
    ],
)
def test_bad_joins(read, table, sheet, message):
    with pytest.raises(InputError, match=message):
        read(table, sheet, sample_columns=["group"])


def test_annotations_follow_repeated_names_in_order(read):
    cohort = read("sample_id,a,b,a\nS1,1,2,3", annotations="kegg,feature\nC1,a\nC2,a\nC3,z")
    assert cohort.annotations.kegg.to_dict() == {"a": "C1", "b": "", "a (2)": "C2"}


def test_annotations_of_another_table_are_noted(read):
    assert "was not used" in read(TABLE, annotations="feature,kegg\nz,C1").notes[0]


@pytest.mark.parametrize("second", ["X12.A", "12-A"])
def test_ids_that_r_has_changed(read, second):
    cohort = read(f"gene,X007,{second}\na,1,2\nb,3,4", "id,group\n12-A,y\n007,x")
    assert cohort.samples.group.tolist() == ["x", "y"]
