import gzip

import openpyxl
import pytest
from numpy.testing import assert_array_equal
from readers.exports import GROUPS, IDS, KINDS, NAMES, VALUES, write_export

from omisig.cohort import Design
from omisig.errors import InputError
from omisig.readers import read_cohort


@pytest.fixture
def export(tmp_path):
    def export(kind, old="", new="", name=None):
        path = write_export(kind, tmp_path)
        if old:
            edited = tmp_path / name if name else path
            assert old in edited.read_text()
            edited.write_text(edited.read_text().replace(old, new))
        return path

    return export


@pytest.mark.parametrize("kind", KINDS)
def test_each_format_gives_the_same_study(export, kind, tmp_path):
    cohort = read_cohort(export(kind))
    assert cohort.format == kind.split()[0]
    assert (list(cohort.values.index), list(cohort.values.columns)) == (IDS, NAMES)
    assert_array_equal(cohort.values, VALUES)
    assert cohort.missing == 1
    assert set(cohort.sources) == set(tmp_path.iterdir())
    if kind != "xcms":
        assert cohort.samples[cohort.design.group].tolist() == GROUPS


@pytest.mark.parametrize("kind", ["mwtab", "mztab-m", "geo", "gct 1.3", "biocrates", "ms-dial"])
def test_packed_files_from_windows(export, kind):
    path = export(kind)
    path.write_bytes(gzip.compress(path.read_text().replace("\n", "\r\n").encode("utf-8-sig")))
    assert_array_equal(read_cohort(path).values, VALUES)


@pytest.mark.parametrize(
    ("kind", "design", "annotation", "cells"),
    [
        ("mwtab", Design("State", "Subject ID", "Batch"), "kegg_id", ["", "C00037"]),
        ("isa-tab", Design("Factor Value[State]", "Source Name"), "mass_to_charge", ["90.1", "76"]),
        ("ms-dial", Design("Class", order="Injection order"), "Fill %", ["1", "0.75"]),
        ("biocrates", Design("Group", order="injection order"), "Class", ["aminoacids"] * 2),
        ("w4m", Design("class", batch="batch"), "mz", ["90.1", "76"]),
        ("metabolon", Design("Group"), "HMDB", ["HMDB161", ""]),
        ("cimcb", Design("Class"), "Label", ["alanine", "glycine"]),
    ],
)
def test_design_and_annotations(export, kind, design, annotation, cells):
    cohort = read_cohort(export(kind))
    assert cohort.design == design
    assert cohort.annotations[annotation].tolist() == cells


@pytest.mark.parametrize(
    ("kind", "companion"),
    [
        ("gct", "study.cls"),
        ("mwtab results", "ST1_AN1.txt"),
        ("isa-tab", "s_study.txt"),
        ("mzmine", "metadata.tsv"),
        ("w4m", "2_sampleMetadata.tsv"),
    ],
)
@pytest.mark.parametrize("name", [None, "moved"])
def test_companions_can_be_given(export, tmp_path, kind, companion, name):
    path = export(kind)
    given = (tmp_path / companion).rename(tmp_path / (name or companion))
    cohort = read_cohort(path, given)
    assert cohort.samples[cohort.design.group].tolist() == GROUPS
    assert not any(name.startswith("Term") for name in cohort.samples)


def test_a_study_can_be_named_by_another_of_its_files(export, tmp_path):
    results = export("mwtab results")
    assert_array_equal(read_cohort(tmp_path / "ST1_AN1.txt").values, VALUES)
    moved = results.rename(tmp_path / "other_Results.txt")
    assert_array_equal(read_cohort(tmp_path / "ST1_AN1.txt", moved).values, VALUES)
    with pytest.raises(InputError, match=r"Download ST1_AN1_Results\.txt"):
        read_cohort(tmp_path / "ST1_AN1.txt")
    export("isa-tab")
    assert_array_equal(read_cohort(tmp_path).values, VALUES)


def test_a_given_sheet_overrules_a_found_one_and_keeps_its_other_columns(export, write):
    sheet = write("id,class\nS1,x\nS2,y\nS3,x\nS4,y", "mine.csv")
    samples = read_cohort(export("w4m"), sheet, sample_columns=["class"]).samples
    assert samples.to_dict("list") == {"batch": list("baba"), "class": list("xyxy")}


def test_a_sheet_may_use_other_ids_of_the_export(export, write):
    sheet = write("tube,age\nd,4\nc,3\nb,2\na,1", "mine.csv")
    assert read_cohort(export("metabolon"), sheet).samples.age.to_dict()["d"] == "4"
    assert list(read_cohort(export("geo"), id_column="title").values.index) == list("abcd")


def test_a_measurement_can_be_sample_data(export):
    cohort = read_cohort(export("h5ad"), sample_columns=["gly", "group"])
    assert list(cohort.values) == ["ala"]
    assert cohort.samples.gly.tolist() == ["20", "", "40", "5000"]
    assert cohort.samples.age.tolist() == ["7", "8", "", "9"]


def test_repeated_injections_share_a_subject_and_a_row_of_the_sheet(export, write):
    sheet = write("id,age\nS1,1\nS3,3\nS4,4", "mine.csv")
    cohort = read_cohort(export("ms-dial", "S2", "S1"), sheet)
    assert cohort.samples.age.to_dict() == {"S1": "1", "S1 (2)": "1", "S3": "3", "S4": "4"}
    assert cohort.samples[cohort.design.subject].tolist() == ["S1", "S1", "S3", "S4"]


def test_biocrates_status_below_detection(export):
    cohort = read_cohort(export("biocrates", "3.5\tValid\t40", "-0.1\t< LOD\t< LOD"))
    assert cohort.values.loc["S3"].tolist() == [0, 0]
    assert cohort.missing == 2
    assert cohort.samples["injection order"].tolist() == list("2143")


def test_biocrates_colour_below_detection(export):
    path = export("biocrates workbook")
    path = path.rename(path.with_suffix(".xlsx"))
    book = openpyxl.load_workbook(path)
    for cell, colour in ("D3", "FFA28BA3"), ("D4", "FFB2D1DC"):
        book.active[cell].fill = openpyxl.styles.PatternFill("solid", colour)
    book.save(path)
    assert read_cohort(path).values.ala.tolist() == [1.5, 0, 3.5, 4.5]


def test_biocrates_keeps_one_qc_level(export):
    path = export("biocrates", "Sample\tS1", "QC Level 1\tS1")
    path.write_text(path.read_text().replace("Sample\tS2", "QC Level 2\tS2"))
    assert read_cohort(path).roles.tolist() == ["standard", "qc", "sample", "sample"]


def test_remarks_and_totals_are_no_measurements(read):
    header = "Sample Bar Code,Measurement Time,ala,Remarks"
    cohort = read(f"{header}\n1,,2,ok\n2,,3,\nTotal,,5,")
    assert cohort.values.to_dict() == {"ala": {"1": 2, "2": 3}}
    assert cohort.samples.Remarks.tolist() == ["ok", ""]


def test_metabolon_has_thousands_commas_among_whole_numbers(write_workbook):
    rows = [["", "", "SAMPLE NAME", "a", "b"], ["BIOCHEMICAL", "COMP ID", "HMDB"]]
    path = write_workbook(OrigScale=[*rows, ["ala", 1, "", "22,689", 48879]])
    assert read_cohort(path).values.ala.tolist() == [22689, 48879]


def test_mztab_factors(export):
    factor = "MTD\tstudy_variable_group[1]"
    lines = (
        f"{factor}\t[,,state,]\n{factor}-study_variable_refs\tstudy_variable[1]| study_variable[2]"
    )
    assert read_cohort(export("mztab-m", "\nSMH", f"{lines}\nSMH")).samples.state.tolist() == GROUPS


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("4 2 1\n#x y\ny x x y", "yxxy"),
        ("4 2 1\n# x y\n1 2 2 1", "xyyx"),
        ("#numeric\n#dose\n1 2\n3 4", "1234"),
    ],
)
def test_cls_serves_any_table(read, labels, expected):
    cohort = read("sample_id,a\nS1,1\nS2,2\nS3,3\nS4,4", labels)
    assert cohort.samples.iloc[:, 0].tolist() == list(expected)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("gct", "2\t4", "3\t4"), "declares 3 features"),
        (("gct", "0 0", "0", "study.cls"), "3 labels for 4 samples"),
        (("geo", "!series_matrix_table_end", ""), "no complete series matrix"),
        (("geo", '"ala"\t1.5\t2.5\t3.5\t4.5\n"gly"\t20\tnull\t40\t5000\n', ""), "table is empty"),
        (("mwtab", "5000", "oops"), "row 11, column 5: 'gly' of sample 'S4' holds 'oops'"),
        (("mztab-m", "SML\t", "COM\t"), "no measured values"),
    ],
)
def test_messages(export, edit, message):
    with pytest.raises(InputError, match=message):
        read_cohort(export(*edit))


def test_gene_sets_are_no_table(write):
    with pytest.raises(InputError, match="--pathways"):
        read_cohort(write("apoptosis\tna\tBAX\tBID\n", "sets.gmt"))


def test_formats_by_name(export, read):
    assert read("id,Label,a\np,x,1\nq,y,2", format="MetaboAnalyst").format == "metaboanalyst"
    assert read_cohort(export("ms-dial"), format="msdial").format == "ms-dial"
