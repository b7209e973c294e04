import datetime

import numpy as np
import pytest

from omisig.errors import InputError
from omisig.readers import read_cohort

VALUES = {"a": {"S1": 1, "S2": 3}, "b": {"S1": 2, "S2": 4}}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffsample_id,a,b\r\nS1,1,2\r\nS2,3,4\r\n",
        "sample_id,a,b\rS1,1,2\rS2,3,4",
        "sep=;\nsample_id;a;b\nS1;1;2\nS2;3;4",
        'a\tb\n"S1"\t1\t2\n"S2"\t3\t4\n',
        "Study 7\nExported,today\n\nsample_id,a,b\nS1,1,2\n\nS2,3,4\n* in µM\n",
        ",,,,\n,sample_id,a,,b\n, S1 , 1 ,,2\n,S2,3,,4\n,,,,\n,Values are in µM,,,",
        ",sample_id,a,b\n0,S1,1,2\n1,S2,3,4",
        "a,b,Sample ID\n1,2,S1\n3,4,S2",
        "sample_id,a,b\n,µM,µM\nS1,1,2\nsample_id,a,b\nS2,3,4\nMean,2,3",
        'sample_id,remark,a,b\nS1,"two\nlines, ""quoted""",1,2\nS2,5" tube,3,4',
        "Metabolite,S1,S2\na,1,3\nb,2,4",
        "S1,S2\na,1,3\nb,2,4",
        "S1,S2,Sample\nx,y,group\n1,3,a\n2,4,b",
        "Sample,S1,S2\nLabel,0,1\na,1,3\nb,2,4",
        "#,Compound,m/z,RT (min),Class,S1,S2\n1,a,90.1,2,amine,1,3\n2,b,91,3,acid,2,4",
    ],
)
def test_layouts(read, text):
    assert read(text).values.to_dict() == VALUES


@pytest.mark.parametrize(
    ("options", "rows", "columns"),
    [
        ({"samples": "id,group\nq,x\np,y"}, "pq", "ab"),
        ({"samples": "id,group\nb,x\na,y"}, "ab", "pq"),
        ({"expected_features": ["p", "z"]}, "ab", "pq"),
        ({"expected_features": ["a", "z"]}, "pq", "ab"),
        ({"sample_columns": ["A"]}, "pq", "b"),
        ({"sample_columns": ["p", "absent"]}, "ab", "q"),
        ({"orientation": "samples-in-columns"}, "ab", "pq"),
    ],
)
def test_orientation_follows_the_evidence(read, options, rows, columns):
    cohort = read(",a,b\np,1,2\nq,3,4", **options)
    assert ("".join(cohort.values.index), "".join(cohort.values.columns)) == (rows, columns)
    assert cohort.notes == ()


def test_orientation_by_shape_is_noted(read):
    cohort = read(",a1,a2\np1,1,2\np2,3,4\np3,5,6")
    assert list(cohort.values.index) == ["a1", "a2"]
    assert "--orientation samples-in-rows" in cohort.notes[0]


@pytest.mark.parametrize("text", [",age,b\n007,1,2", ",007\nage,1\nb,2", "007\nage,1\nb,2"])
def test_one_new_sample(read, text):
    cohort = read(text, expected_features=["age", "b"])
    assert cohort.values.to_dict("index") == {"007": {"age": 1, "b": 2}}


def test_ids_are_text(read):
    ids = ["007", "7", "1e5", "12-A", "NA"]
    assert list(read("sample_id,a\n" + "".join(f"{i},1\n" for i in ids)).values.index) == ids


@pytest.mark.parametrize("text", ["a,b,group\n1,2,x\n3,4,y", "group,a,b\nx,1,2\ny,3,4"])
def test_without_ids_samples_are_numbered(read, text):
    cohort = read(text, sample_columns=["group"])
    assert cohort.values.to_dict("index") == {"1": {"a": 1, "b": 2}, "2": {"a": 3, "b": 4}}
    assert cohort.samples.group.tolist() == ["x", "y"]


def test_id_column(read):
    assert list(read("a,tube,b\n1,11,2\n3,12,4", id_column="Tube").values.index) == ["11", "12"]
    text = "Metabolite,f1,f2\ntube,S1,S2\na,1,3\nb,2,4"
    assert read(text, id_column="tube").values.to_dict() == VALUES


def test_the_id_can_be_the_subject_too(read):
    cohort = read("Patient,a\nP1,1\nP2,2", sample_columns=["patient"])
    assert cohort.samples.Patient.to_dict() == {"P1": "P1", "P2": "P2"}


@pytest.mark.parametrize("transposed", [False, True])
def test_clinical_columns_are_set_aside_and_their_look_alikes_are_not(read, transposed):
    clinical = ["Age (years)", "sex", "BMI", "Batch", "injectionOrder", "storage_days", "Class"]
    clinical += ["Patient ID", "HAMD-17", "madrs_score", "PHQ9", "Unnamed: 0"]
    features = ["BMI1", "AGER", "ID2", "BID", "GAD1", "BAI1", "SET", "MAX", "NO", "uric acid"]
    features += ["Blood group antigen", "X1", "TIMELESS", "ADOS1P", "MASS1", "PID1", "SRC"]
    names = clinical + features
    rows = [["sample_id", *names], ["S1"] + ["5"] * len(names), ["S2"] + ["9"] * len(names)]
    rows = zip(*rows, strict=True) if transposed else rows
    cohort = read("\n".join(map(",".join, rows)))
    assert list(cohort.values.columns) == features
    assert list(cohort.samples.columns) == clinical
    assert all(repr(name) in cohort.notes[0] for name in clinical)


def test_a_column_can_be_forced_to_be_a_feature(read):
    assert list(read("sample_id,age,a\nS1,1,2", feature_columns=["Age"]).values) == ["age", "a"]


def test_annotations_and_labels_around_features_in_rows(read):
    cohort = read("Metabolite,m/z,Pathway,S1,S2\nGroup,,,x,y\na,90.10,TCA,1,3\nb,91,,2,4")
    assert cohort.values.to_dict() == VALUES
    assert cohort.samples.to_dict("list") == {"Group": ["x", "y"]}
    assert cohort.annotations.to_dict("list") == {"m/z": ["90.10", "91"], "Pathway": ["TCA", ""]}


def test_doubtful_names_are_kept_and_noted(read):
    cohort = read("sample_id,a,a,a (2),L-Dopa,l dopa,2-Sep\nS1,1,2,3,4,5,6")
    assert list(cohort.values) == ["a", "a (3)", "a (2)", "L-Dopa", "l dopa", "2-Sep"]
    assert cohort.values.loc["S1"].tolist() == [1, 2, 3, 4, 5, 6]
    found = [note.split(": ")[-1] for note in cohort.notes]
    assert found == ["'a'.", "'L-Dopa', 'l dopa'.", "'2-Sep'."]


def test_workbook_with_its_sample_sheet(write_workbook):
    path = write_workbook(
        About=[["Some prose"]],
        Clinical=[["id", "drawn"], ["008", True], [7.0, datetime.date(2020, 3, 1)]],
        Data=[["Title"], [], ["id", "a", "b"], [7, 0.1 + 0.7, "1,234.5"], ["008", "#N/A", 1e20]],
    )
    cohort = read_cohort(path, path)
    assert cohort.values.fillna(-1).to_dict("index") == {
        "7": {"a": 0.1 + 0.7, "b": 1234.5},
        "008": {"a": -1, "b": 1e20},
    }
    assert cohort.samples.drawn.tolist() == ["2020-03-01", "TRUE"]
    assert cohort.sources == (path,)
    assert read_cohort(path, sheet="data").values.shape == (2, 2)
    with pytest.raises(InputError, match="closest are 'Data'"):
        read_cohort(path, sheet="Dta")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "holds no table"),
        ("sample_id,a,b\n", {}, "holds no table"),
        ("sample_id,a\nS1,x\nS2,y", {}, "holds no measurements"),
        ("sample_id,a\nS1,1\nS1,2", {}, "repeats the sample ids 'S1'"),
        ("sample_id,a\nS1,1\n,2", {}, "row 3, column 2 has no id"),
        ("sample_id,a,b\nS1,1,2\nS2,3,4,5\nS3,6,7", {}, "row 3, column 4: a number stands past"),
        ('sample_id,a\n"S1,1\nS2,2', {}, "line 2: a quotation mark"),
        ("p,1.5,2.5\nq,3.5,4.5", {}, "where its header should be"),
        (b"\x89PNG\0\0", {}, "not a text file"),
        ("sample_id,a\nS1,1", {"id_column": "sampel"}, "closest are 'sample_id'"),
        ("sample_id,a\nS1,1", {"format": "tabel"}, "no format 'tabel'"),
        ("sample_id,a\nS1,1", {"orientation": "rows"}, "no orientation 'rows'"),
        ("sample_id,a\nS1,1", {"sheet": "Data"}, "leave out --sheet"),
    ],
)
def test_bad_tables(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


def test_a_row_that_ends_early_is_noted(read):
    assert "rows '3' end early" in read("sample_id,a,b\nS1,1,2\nS2,3").notes[0]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_file_large_enough_for_threads(read, ending):
    values = np.random.default_rng(0).normal(size=(8_000, 30))
    values[::97, ::7] = np.nan
    rows = [f"p{row},{','.join(map(repr, cells))}" for row, cells in enumerate(values.tolist())]
    header = ",".join(["probe", *(f"S{sample}" for sample in range(30))])
    cohort = read(ending.join([header, *rows, ""]))
    np.testing.assert_array_equal(cohort.values, values.T)
