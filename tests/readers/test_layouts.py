"""One cohort, laid out as R, pandas and people lay it out."""

import csv

import numpy as np
import pandas as pd
import pytest
import xlwt

from omisig.errors import InputError
from omisig.readers import read_cohort, read_names

NAMES = ["alanine", "β-alanine", "1,5-anhydroglucitol", "PC aa C34:1", "5'-AMP", "urea"]
IDS = pd.Index([f"K{number:02}" for number in range(14)], name="sample_id")
X = pd.DataFrame(np.random.default_rng(0).lognormal(2, 2, (14, 6)).round(4), IDS, NAMES)
X.iloc[3, 2] = np.nan
SHEET = pd.DataFrame(
    {"group": np.repeat(["control", "case"], [8, 6]), "subject": np.repeat(list("pqrstuv"), 2)}, IDS
)
BOTH = SHEET.join(X)
LONG = X.rename_axis(columns="metabolite").stack().dropna().rename("area").reset_index()
GROUPED = X.T.set_axis(pd.MultiIndex.from_arrays([SHEET["group"], IDS]), axis=1)
CLASSED = X.set_axis(pd.MultiIndex.from_arrays([np.repeat(["Amines", "Other"], 3), NAMES]), axis=1)
BY_R = {"sep": " ", "quoting": csv.QUOTE_NONNUMERIC, "index_label": False, "na_rep": "NA"}


def write_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for row, cells in enumerate([["sample_id", *BOTH], *BOTH.reset_index().to_numpy()]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, "" if pd.isna(cell) else cell)
    book.save(path)


def write_aligned(path):
    table = BOTH.rename(columns='"{}"'.format).reset_index()
    path.write_text(table.to_string(index=False), encoding="utf-8")


def write_banner(path):
    header, *rows = BOTH.to_csv().splitlines()
    lines = ["sample_id,group,subject,Amines,,,Other,,", ",,," + header.split(",", 3)[3], *rows]
    path.write_text("\n".join(lines), encoding="utf-8")


def write_merged_banner(path):
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        BOTH.to_excel(writer, startrow=2)
        sheet = writer.sheets["Sheet1"]
        sheet.merge_range(0, 0, 0, 8, "Plasma study")
        for column, name in enumerate(["sample_id", *SHEET]):
            sheet.merge_range(1, column, 2, column, name)
        sheet.merge_range(1, 3, 1, 5, "Amines")
        sheet.merge_range(1, 6, 1, 8, "Other")


def write_banner_over_everything(path):
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        BOTH.to_excel(writer, startrow=1)
        writer.sheets["Sheet1"].merge_range(0, 0, 0, 3, "Details")
        writer.sheets["Sheet1"].merge_range(0, 4, 0, 8, "Results")


def excel(table):
    return lambda path: table.to_excel(path, engine="xlsxwriter")


WITH_GROUPS = {
    "write.table": lambda path: BOTH.to_csv(path, **BY_R),
    "spaces around an empty cell": lambda path: BOTH.to_csv(path, sep=" "),
    "aligned by spaces": write_aligned,
    "group first": lambda path: BOTH.reset_index().set_index("group").to_csv(path),
    "merged groups and subjects": excel(
        BOTH.reset_index().set_index(["group", "subject", "sample_id"])
    ),
    "groups above ids": GROUPED.to_csv,
    "merged groups above ids": excel(GROUPED),
    "merged groups below ids": excel(GROUPED.swaplevel(axis=1)),
    "banner": write_banner,
    "merged banner": write_merged_banner,
    "banner over everything": write_banner_over_everything,
    "long": lambda path: LONG.join(SHEET, on="sample_id").to_csv(path, index=False),
    "long Parquet": lambda path: LONG.join(SHEET, on="sample_id").to_parquet(path),
    "xls": write_xls,
}


@pytest.mark.parametrize("layout", WITH_GROUPS)
def test_a_table_with_its_groups(tmp_path, layout):
    WITH_GROUPS[layout](tmp_path / "t.xlsx")
    cohort = read_cohort(tmp_path / "t.xlsx")
    pd.testing.assert_frame_equal(cohort.values[NAMES], X)
    assert cohort.values.shape == X.shape
    assert cohort.samples["group"].tolist() == SHEET["group"].tolist()
    if "ids" not in layout:
        assert cohort.samples["subject"].tolist() == SHEET["subject"].tolist()


@pytest.mark.parametrize("write", [CLASSED.to_csv, excel(CLASSED)])
def test_classes_above_the_names_become_an_annotation(tmp_path, write):
    write(tmp_path / "t.xlsx")
    cohort = read_cohort(tmp_path / "t.xlsx")
    pd.testing.assert_frame_equal(cohort.values, X)
    assert cohort.annotations["class"].tolist() == ["Amines"] * 3 + ["Other"] * 3


@pytest.mark.parametrize("sheet", [SHEET.T.to_csv(), SHEET.to_csv(**BY_R)])
@pytest.mark.parametrize("table", [X.to_csv(), X.T.to_csv(), LONG.to_csv(index=False)])
def test_sample_sheets_turned_or_spaced(read, table, sheet):
    assert read(table, sheet).samples.to_dict() == SHEET.to_dict()


def test_a_list_of_names_is_not_split_at_spaces(write):
    assert read_names(write("Metabolite name\nlactic acid\nuric acid")) == [
        "lactic acid",
        "uric acid",
    ]


def test_a_long_tables_other_columns(read):
    table = LONG.assign(unit=LONG["metabolite"].str[0], rt=np.arange(len(LONG)) / 7)
    cohort = read(table.to_csv(index=False))
    assert cohort.annotations["unit"].tolist() == [name[0] for name in NAMES]
    assert "'rt'" in cohort.notes[0]
    assert read(table.to_csv(index=False), feature_columns=["rt"]).values.iloc[0, 1] == 1 / 7
    one = read(LONG.head(6).to_csv(index=False))
    pd.testing.assert_frame_equal(one.values, X.head(1))


def test_a_long_table_as_typed(read):
    header = "sample,group,name,value\n,,,µM\n"
    cohort = read(header + "S1,x,Ala,1\ns1,X,Gly,2\nS2,y,ALA,3\nS2,y,Gly,4\nTotal,,,10")
    assert cohort.values.to_dict() == {"Ala": {"S1": 1, "S2": 3}, "Gly": {"S1": 2, "S2": 4}}
    assert cohort.samples["group"].tolist() == ["x", "y"]
    assert list(read(header + "S1,x,CO,1\nS1,x,Co,2\nS2,y,CO,3\nS2,y,Co,4").values) == ["CO", "Co"]


def test_repeated_annotations_do_not_make_a_table_long(read):
    rows = [f"P{row // 3},G{row // 3},{row},{row}.5" for row in range(9)]
    assert read("\n".join(["protein,gene id,S1,S2", *rows])).values.shape == (2, 9)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.concat([LONG, LONG.head(1)]), "row 85, column 2: sample 'K00' has 'alanine' a second"),
        (LONG.assign(height=LONG["area"]), "any of 'area', 'height'"),
        (LONG.replace({X.iloc[1, 1]: "lost"}), "row 9, column 3: 'β-alanine' of sample 'K01'"),
    ],
)
def test_bad_long_tables(read, table, message):
    with pytest.raises(InputError, match=message):
        read(table.to_csv(index=False))


@pytest.mark.parametrize("values", [X, (X * 1e5).round(), np.log(X)])
def test_scores_and_codes_are_no_features_under_any_name(read, values):
    table = values.assign(Beschwerden=np.arange(14) * 3, treated=np.arange(14) % 2)
    for text in table.to_csv(), table.T.to_csv(index_label="metabolite"):
        cohort = read(text)
        assert (list(cohort.values), list(cohort.samples)) == (NAMES, ["Beschwerden", "treated"])
        assert "treated" in read(text, feature_columns=["treated"]).values


def test_low_counts_stay_features(read):
    counts = np.random.default_rng(0).poisson(np.geomspace(5, 5000, 12), (14, 12)) * 1
    counts[0, 4:] = 50
    table = pd.DataFrame(counts, IDS, [f"G{number}" for number in range(12)])
    assert read(table.to_csv()).values.shape == (14, 12)
