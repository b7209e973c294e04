"""Made-up exports of two samples and two features, each with what its program puts around them."""

import csv
import io

import h5py
import numpy as np
import pandas as pd
import pyreadstat
import pytest

from omisig import InputError, read_cohort
from omisig.readers import as_covariate
from omisig.readers.plan import ReadPlan

EXPORTS = {
    "maxquant": """Protein IDs;Peptides A;Peptides B;Intensity;Intensity A;Intensity B;\
LFQ intensity A;LFQ intensity B;Only identified by site;Reverse;Potential contaminant
p;7;7;99;50;49;11;12;;;
REV__x;7;7;99;50;49;5;5;;+;
y;7;7;99;50;49;5;5;;;+
z;7;7;99;50;49;5;5;+;;
q;7;7;99;50;49;21;22;;;""",
    "fragpipe": """Protein;Protein Length;Protein Probability;Combined Spectral Count;A Spectral Count;\
B Spectral Count;A Intensity;B Intensity;A MaxLFQ Intensity;B MaxLFQ Intensity
contam_x;300;1;4;2;2;7;7;5;5
p;300;1;4;2;2;7;7;11;12
q;300;1;4;2;2;7;7;21;22""",
    "fragpipe tmt": "Index;NumberPSM;MaxPepProb;ReferenceIntensity;A;B\np;9;1;15;11;12\nq;9;1;15;21;22",
    "dia-nn": """Protein.Group;Genes;First.Protein.Description;N.Sequences;D:\\raw\\A.raw;/raw/B.d
p;G;;3;11;12
q;H;;4;21;22""",
    "dia-nn long": """Run;Protein.Group;PG.MaxLFQ;Precursor.Id;Precursor.Quantity
A;p;11;K2;1
A;p;11;K3;2
B;p;12;K2;3
A;q;21;R2;4
B;q;22;R2;5""",
    "spectronaut": """PG.ProteinGroups;PG.Qvalue;[1] A.raw.PG.IBAQ;\
[1] A.raw.PG.Quantity;[2] B.raw.PG.Quantity
p;0.01;Filtered;11;12
q;0.01;4;21;22""",
    "spectronaut long": """R.FileName;PG.ProteinGroups;PG.Qvalue;PG.Quantity
A;p;0.01;11
A;q;0.02;21
B;p;0.03;12
B;q;0.04;22""",
    "olink": """SampleID;SampleType;OlinkID;Assay;AssayType;Count;NPX
A;SAMPLE;OID1;p;assay;5;11
A;SAMPLE;OID2;q;assay;6;21
A;SAMPLE;OID3;Extension control;ext_ctrl;6;0
B;SAMPLE;OID1;p;assay;7;12
B;SAMPLE;OID2;q;assay;8;22
N;NEGATIVE_CONTROL;OID1;p;assay;9;1""",
    "olink-wide": """NPX data;;;;
Assay;p;q;QC Warning;QC Deviation from median
OlinkID;OID1;OID2;;Inc Ctrl
A;11;21;Pass;0.1
B;12;22;Pass;0.2
LOD;1;1;;
Missing Data freq.;4%;4%;;""",
    "somascan": """^HEADER
!Version;1.2
^TABLE_BEGIN
;;SeqId;p;q;r
;;Type;Protein;Protein;Hybridization Control Elution
SampleId;SampleType;;;;
A;Sample;;11;21;5
C;Calibrator;;9;9;5
B;Sample;;12;22;5
C;Buffer;;1;1;5""",
    "nightingale": """High lactate;;Long name;Long name
;Sample id;p;q
;Unit;mmol/l;%
;Success %;1;1
1;A;11;21
;B;12;22""",
    "progenesis": """;;Normalised abundance;;Raw abundance;
;;ill;well;ill;well
Compound;Max Fold Change;A;B;A;B
p;Infinity;5;5;11;12
q;1.5;5;5;21;22""",
    "compound-discoverer": """Name;Calc. MW;RT [min];Area (Max.);Area: A.raw (F1);Area: B.raw (F2);\
Peak Rating: A.raw (F1)
p;200.1;1.5;12;11;12;6
q;300.1;2.5;22;21;22;7""",
    "skyline": """Peptide;Replicate;Product Mz;Area;Background
p;A;184.1;5;1
p;A;255.2;6;1
p;B;184.1;12;1
q;A;184.1;21;1
q;B;184.1;22;1""",
    "skyline pivot": """Peptide;Precursor Mz;A Retention Time;A Area;B Retention Time;B Area
p;700.5;3.1;11;3.1;12
q;720.5;3.2;21;3.2;22""",
    "metaboscape": "FEATURE_ID;RT;PEPMASS;MaxIntensity;A;B\np;9;300.1;12;11;12\nq;9;301.1;22;21;22",
    "featurecounts": """# Program:featureCounts
Geneid;Chr;Start;End;Strand;Length;/bam/A.bam;/bam/B.bam
p;1;5;90;+;86;11;12
q;1;95;190;-;96;21;22""",
    "metaphlan": "#mpa_v30\nclade_name;NCBI_tax_id;A_profile;B_profile\np;2;11;12\nq;3;21;22",
    "perseus": """A;B;Reverse;Peptides;Protein IDs
#!{Type}E;E;C;N;T
#!{C:group}ill;well;;;
11;12;;2;p
5;5;+;2;x
21;22;;3;q""",
    "table of counts": """gene;A;B
N_noFeature;900;800
p;11;12
ERCC-00002;50;60
q;21;22
__no_feature;900;800
alignment_not_unique;70;80""",
}
EXPECTED = {"p": {"A": 11, "B": 12}, "q": {"A": 21, "B": 22}}


def tabbed(name):
    return EXPORTS[name].replace(";", "\t")


def measured(cohort):
    return cohort.values[cohort.roles == "sample"].to_dict()


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_only_the_measurements_are_read(read, name, line_end):
    cohort = read(tabbed(name).replace("\n", line_end))
    assert (cohort.format, measured(cohort)) == (name.split()[0], EXPECTED)


@pytest.mark.parametrize("name", sorted(set(EXPORTS) - {"somascan"}))
def test_an_export_saved_from_a_spreadsheet_reads_the_same(read, write_workbook, name):
    rows = [line.split(";") for line in EXPORTS[name].splitlines()]
    csv.writer(text := io.StringIO()).writerows(rows)
    assert measured(read(text.getvalue())) == EXPECTED
    assert measured(read_cohort(write_workbook(Sheet1=rows))) == EXPECTED


def test_what_is_left_out_is_named_and_can_be_kept(read):
    notes = " ".join(read(tabbed("maxquant")).notes)
    assert all(name in notes for name in ("'REV__x'", "'y'", "'z'", "'Intensity'"))
    assert list(read(tabbed("maxquant"), expected_features=["y"]).values) == ["p", "y", "q"]
    assert read(tabbed("maxquant"), feature_columns=["intensity"]).values["p"].tolist() == [50, 49]


@pytest.mark.parametrize("prefix", ["", "LFQ intensity "])
def test_a_sheet_joins_by_id_or_by_heading(read, prefix):
    cohort = read(tabbed("maxquant"), f"sample,group\n{prefix}B,well\n{prefix}A,ill")
    assert cohort.samples["group"].tolist() == ["ill", "well"]


def test_ids_join_through_folders_but_two_files_stay_two_samples(read):
    cohort = read("gene,/x/A.bam,C:\\y\\B.raw\np,1,2", "sample,group\nB.raw,well\nA,ill")
    assert cohort.samples["group"].tolist() == ["ill", "well"]
    twice = read(tabbed("featurecounts").replace("/bam/B", "/other/A"))
    assert (list(twice.values.index), twice.design.subject) == (
        ["/bam/A.bam", "/other/A.bam"],
        None,
    )


def test_rows_that_should_repeat_a_value_must_agree(read):
    with pytest.raises(InputError, match="'A' has several values"):
        read(tabbed("dia-nn long").replace("11\tK3", "13\tK3"))


def test_failed_samples_are_named(read):
    notes = read(tabbed("olink-wide").replace("22\tPass", "22\tWarning")).notes
    assert "'QC Warning', and were kept: 'B'." in notes[-1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_excels_encodings(read, encoding):
    cohort = read("sample_id\tcréatinine (µM) – €\r\nJosé\t1.5\r\nS2\t2\r\n".encode(encoding))
    assert cohort.values.to_dict() == {"créatinine (µM) – €": {"José": 1.5, "S2": 2}}


@pytest.mark.parametrize("save", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_spss_and_stata_sheets_give_their_labels(write, tmp_path, save):
    sheet = pd.DataFrame({"id": [7, 8], "group": [1, 2], "age": [61.5, np.nan]})
    save(sheet, tmp_path / "sheet", variable_value_labels={"group": {1: "ill", 2: "well"}})
    cohort = read_cohort(write("sample,p\n8,1\n7,2"), tmp_path / "sheet")
    assert cohort.samples.to_dict("list") == {"group": ["well", "ill"], "age": ["", "61.5"]}


def test_redcaps_repeating_forms_add_no_samples(read):
    sheet = "record_id,redcap_repeat_instrument,group\nA,,ill\nA,drugs,\nB,,well"
    assert read("sample,p\nA,1\nB,2", sheet).samples["group"].tolist() == ["ill", "well"]


def test_a_series_matrix_describes_its_supplementary_counts(read):
    matrix = '!Sample_title\t"B"\t"A"\n!Sample_characteristics_ch1\t"group: well"\t"group: ill"\n'
    assert read("gene,A,B\np,1,2", matrix).samples["group"].tolist() == ["ill", "well"]


def test_each_analysis_of_an_mwtab_download_can_be_read(read):
    text = "".join(
        f"#METABOLOMICS WORKBENCH ANALYSIS_ID:AN00000{number}\n"
        "SUBJECT_SAMPLE_FACTORS\t-\tA\tgroup:ill\nSUBJECT_SAMPLE_FACTORS\t-\tB\tgroup:well\n"
        f"MS_METABOLITE_DATA_START\nSamples\tA\tB\n{name}\t1\t2\nMS_METABOLITE_DATA_END\n#END\n"
        for number, name in ((1, "p"), (2, "q"))
    )
    assert list(read(text).values) == ["p"]
    assert "'AN000002'" in " ".join(read(text).notes)
    assert list(read(text, sheet="an000002").values) == ["q"]


def test_the_log_of_zero_is_missing(read, tmp_path):
    table = pd.DataFrame({"sample": ["A", "B"], "p": [-np.inf, 20.5], "q": [21.5, 22.5]})
    table.to_parquet(tmp_path / "t.parquet")
    for cohort in read(table.to_csv(index=False)), read_cohort(tmp_path / "t.parquet"):
        np.testing.assert_array_equal(cohort.values, [[np.nan, 21.5], [20.5, 22.5]])


@pytest.mark.parametrize(
    ("others", "code", "is_missing"),
    [(60, 999, True), (25, -9, True), (600, 999, False), (-3, -9, False)],
)
def test_a_code_counts_as_missing_only_far_from_the_other_values(others, code, is_missing):
    column = pd.Series([code, *range(others, others + 6)]).astype(str)
    assert as_covariate(column).isna().tolist() == [is_missing] + [False] * 6


@pytest.mark.parametrize(
    "dates", [("24-03-01", "24-03-25"), ("25/03/55", "26/03/80"), ("25-Mar-55", "1-Mar-80")]
)
def test_a_date_with_an_unclear_year_gets_a_message(dates):
    with pytest.raises(InputError, match="year"):
        as_covariate(pd.Series(dates))


@pytest.mark.parametrize(
    ("file", "shape"),
    [
        ("maxquant_einprot.txt", (9, 385)),
        ("fragpipe_einprot.tsv", (9, 416)),
        ("fragpipe_tmt.tsv", (24, 10671)),
        ("diann_einprot.pg_matrix.tsv", (6, 12261)),
        ("diann_einprot.report.tsv", (6, 72)),
        ("spectronaut_einprot.tsv", (6, 200)),
        ("somascan_atkin.adat", (67, 20)),
        ("nightingale_v1.xlsx", (50, 12)),
        ("nightingale_v2.xlsx", (50, 15)),
        ("progenesis_hicks_protm.csv", (12, 1982)),
        ("metaboscape_mpactr.csv", (13, 1000)),
        ("skyline_long_lipidr.csv", (58, 101)),
        ("skyline_pivot_lipidr.csv", (11, 19)),
        ("perseus_py_matrix.txt", (15, 100)),
        ("xcms_mzTab-M_2-1.mzTab", (8, 351)),
        ("metabolon_v1.1_example.xlsx", (100, 100)),
        ("MTBLS1892", (72, 115)),
        ("npyc_peakarea.csv", (197, 103)),
    ],
)
def test_real_exports(shared, file, shape):
    assert read_cohort(shared / "exports" / file).values.shape == shape


def test_a_column_must_be_odd_in_name_and_size_to_be_set_aside(read):
    table = pd.DataFrame(np.random.default_rng(0).lognormal(14, 1, (6, 12))).add_prefix("P0")
    table = table.assign(albumin=table["P00"] * 2, SBP=table["P01"] / 1e4)
    text = table.rename(index="S{}".format).to_csv(index_label="sample_id")
    assert list(read(text).samples) == ["SBP"]
    assert read(text, feature_columns=["SBP"]).values.shape == (6, 14)
    assert read(text.replace("SBP", "P099")).values.shape == (6, 14)


def test_a_row_of_units_is_no_feature(read):
    header, *rows = tabbed("dia-nn").splitlines()
    assert measured(read("\n".join([header, "\t\t\tcount\t\t", *rows]))) == EXPECTED


def test_a_carriage_return_in_a_geo_field_loses_no_label(read):
    matrix = '!Sample_title\t"A"\t"B"\n!Sample_characteristics_ch1\t"group: ill\r"\t"group: well"\n'
    assert read("gene,A,B\np,1,2", matrix).samples["group"].tolist() == ["ill", "well"]


def test_a_soft_file_is_named(read):
    with pytest.raises(InputError, match="Series Matrix"):
        read("^DATABASE = GeoMiame\n!Database_name = GEO\nID_REF\tVALUE\np\t1\nq\t2")


def test_mwtab_json_keeps_a_repeated_sample(read):
    cohort = read(
        '{"METABOLOMICS WORKBENCH": {}, "SUBJECT_SAMPLE_FACTORS": [{"Sample ID": "A"}], '
        '"MS_METABOLITE_DATA": {"Data": [{"Metabolite": "p", "A": "1", "A": "2"}]}}'
    )
    assert cohort.values["p"].to_dict() == {"A": 1, "A (2)": 2}


def test_the_raw_matrix_of_an_anndata_file_is_named_and_can_be_read(tmp_path):
    with h5py.File(path := tmp_path / "a.h5ad", "w") as file:
        file["X"], file["raw/X"] = [[-1.0], [1.0]], [[11.0, 21], [12, 22]]
        for frame, labels in ("obs", ["A", "B"]), ("var", ["p"]), ("raw/var", ["p", "q"]):
            file[f"{frame}/names"] = labels
            file[frame].attrs.update({"_index": "names", "column-order": []})
    assert "raw" in read_cohort(path).notes[0]
    assert measured(read_cohort(path, sheet="raw")) == EXPECTED


def test_skylines_heavy_standards_are_not_added_to_their_molecules(read):
    header, *rows = tabbed("skyline").splitlines()
    lines = [f"{header}\tIsotope Label Type", *(f"{row}\tlight" for row in rows)]
    assert measured(read("\n".join([*lines, "p\tA\t190.1\t500\t1\theavy"]))) == EXPECTED


def test_a_long_table_of_peak_areas_is_no_pivoted_report(read):
    rows = ("A,p,1,11", "B,p,1,12", "A,q,2,21", "B,q,2,22")
    assert measured(read("\n".join(["sample,molecule,precursor mz,Peak Area", *rows]))) == EXPECTED


@pytest.mark.parametrize("turned", [False, True])
def test_levels_show_the_orientation_where_no_name_does(turned, tmp_path):
    rng = np.random.default_rng(0)
    values = np.exp(rng.normal(8, 2, 12) + rng.normal(0, 0.4, (30, 12)))
    table = pd.DataFrame(values, [f"x{n}" for n in range(30)], [f"y{n}" for n in range(12)])
    (table.T if turned else table).to_csv(tmp_path / "t.csv")
    cohort = read_cohort(tmp_path / "t.csv")
    assert cohort.values.shape == (30, 12)
    assert "level" in ReadPlan.of(cohort).orientation_evidence


@pytest.mark.parametrize(("controls", "role"), [(2, "standard"), (15, "sample")])
def test_only_a_few_wells_named_control_are_olinks_own(controls, role, tmp_path):
    ids = [
        *(f"P{n}" for n in range(30)),
        *(f"CONTROL_{n}" for n in range(controls)),
        "Empty well_1",
    ]
    rows = [f"{one},OID{n},A{n},{n + len(one)}.5" for one in ids for n in range(3)]
    (tmp_path / "t.csv").write_text("\n".join(["SampleID,OlinkID,Assay,NPX", *rows]))
    roles = ReadPlan.of(read_cohort(tmp_path / "t.csv")).samples
    assert (roles["P1"], roles["CONTROL_1"], roles["Empty well_1"]) == ("sample", role, "blank")
