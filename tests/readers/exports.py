"""One small study, written in each format. A writer takes a folder and gives the file to name."""

import datetime
import json

import h5py
import numpy as np
import pandas as pd
import xlsxwriter

IDS, NAMES = ["S1", "S2", "S3", "S4"], ["ala", "gly"]
GROUPS = ["ill", "ill", "well", "well"]
VALUES = np.array([[1.5, 20], [2.5, np.nan], [3.5, 40], [4.5, 5000]])

# Each | is a tab.
TEXTS = {
    "mwtab": {
        "study.txt": """#METABOLOMICS WORKBENCH STUDY_ID:ST1
STUDY:STUDY_SUMMARY |"An open quote
SUBJECT_SAMPLE_FACTORS   |p|S4|State:well|Batch=2; Age=7
SUBJECT_SAMPLE_FACTORS   |q|S3|State:well|Batch=1
SUBJECT_SAMPLE_FACTORS   |q|S2|State:ill|Batch=2
SUBJECT_SAMPLE_FACTORS   |p|S1|State:ill|Batch=1
MS_METABOLITE_DATA_START
Samples|S1|S2|S3|S4
Factors|State:ill|State:ill|State:well|State:well
ala|1.5|2.5|3.5|4.5
gly|20||40|5000
MS_METABOLITE_DATA_END
METABOLITES_START
metabolite_name|kegg_id
g,ly|C00037
METABOLITES_END
"""
    },
    "mwtab results": {
        "ST1_AN1_Results.txt": "mz_rt| S1| S2| S3| S4\nala|1.5|2.5|3.5|4.5\ngly|20||40|5000\n",
        "ST1_AN1.txt": "#METABOLOMICS WORKBENCH\n"
        + "".join(
            f"SUBJECT_SAMPLE_FACTORS|-|{i}|State:{g}|\n" for i, g in zip(IDS, GROUPS, strict=True)
        )
        + "MS:MS_RESULTS_FILE |ST1_AN1_Results.txt|UNITS:area\n",
    },
    "isa-tab": {
        "m_study.tsv": "database_identifier|metabolite_identification|mass_to_charge|S1|S2|S3|S4\n"
        "CHEBI:1|ala|90.1|1.5|2.5|3.5|4.5\n|gly|76|20||40|5000\n||||||\n",
        "a_study.txt": "Sample Name|MS Assay Name\nd|S4\nc|S3\nb|S2\na|S1\n",
        "s_study.txt": "Source Name|Sample Name|Factor Value[Sex]|Term Source REF|Factor Value[State]"
        "|Term Source REF\np|a|f||ill|\nq|b|m||ill|\nq|c|m||well|\np|d|f||well|\n",
    },
    "mztab-m": {
        "study.mzTab": 'COM|"comment\nMTD|mzTab-version|2.0.0-M\n'
        + "".join(f"MTD|assay[{i}]|S{i}\n" for i in range(1, 5))
        + """MTD|study_variable[1]|ill
MTD|study_variable[1]-assay_refs|assay[1], assay[2]
MTD|study_variable[2]|well
MTD|study_variable[2]-assay_refs|assay[3], assay[4]

SMH|SML_ID|smiles|"""
        + "".join(f"abundance_assay[{i}]|" for i in range(1, 5))
        + """abundance_study_variable[1]
SML|ala|null|1.5|2.5|3.5|4.5|2
SML|gly|null|20|null|40|5000|20
SFH|SMF_ID|charge
SMF|1|1
"""
    },
    "geo": {
        "series.txt": """!Series_title|"A 5" dish"
!Sample_title|"a"|"b"|"c"|"d"
!Sample_geo_accession|"S1"|"S2"|"S3"|"S4"
!Sample_characteristics_ch1|"sex: f"|"state: ill"|"sex: m"|"state: well"
!Sample_characteristics_ch1|"state: ill"|""|"state: well"|"sex: f"
!series_matrix_table_begin
"ID_REF"|"S1"|"S2"|"S3"|"S4"
"ala"|1.5|2.5|3.5|4.5
"gly"|20|null|40|5000
!series_matrix_table_end
"""
    },
    "gct": {
        "study_u95.gct": "#1.2||\n2|4\nName|Description|S1|S2|S3|S4\n"
        "ala|na|1.5|2.5|3.5|4.5\ngly|na|20||40|5000\n",
        "study.cls": "4 2 1\n# well ill\n1 1 0 0\n",
    },
    "gct 1.3": {
        "study.gct": "#1.3\n2|4|1|2\nid|mass|S1|S2|S3|S4\ngroup|na|ill|ill|well|well\n"
        "dose|na|1|2|-666|4\nala|89|1.5|2.5|3.5|4.5\ngly|75|20|NaN|40|5000\n"
    },
    "biocrates": {
        "plate.txt": "#MetIDQ-7 Concentration [uM]\n"
        "Plate Bar Code|Sample Bar Code|Sample Type|Sample Identification|Group|Measurement Time|"
        """ala|ala Status|gly|gly Status
|||||Class|aminoacids||aminoacids|
9-1|11|Sample|S1|ill|2019.04.04 22:28:19|1.5|Valid|20|Valid
9-1|12|Sample|S2|ill|2019.04.04 21:28:19|2.5|< LLOQ|No Intercept|No Intercept
9-1|13|Sample|S3|well|2019.04.05 02:28:19|3.5|Valid|40|Valid
9-1|14|Sample|S4|well|2019.04.04 23:28:19|4.5|Valid|5000|> ULOQ

#MetIDQ-7 Analyte Retention Time [min]
9-1|11|Sample|S1|ill|2019.04.04 22:28:19|7|Valid|8|Valid
"""
    },
    "ms-dial": {
        "height.txt": """||Class|ill|ill|well|well|NA|NA
||File type|Sample|Sample|Sample|Sample|NA|NA
||Injection order|4|3|2|1|Average|Stdev
Alignment ID|Average Mz|Fill %|S1|S2|S3|S4|ill|ill
ala|90.1|1|1.5|2.5|3.5|4.5|2|0.7
gly|76|0.75|20|null|40|5000|20|0
"""
    },
    "mzmine": {
        "quant.csv": "row ID,row m/z,"
        + "".join(f"{i} Peak height,{i} Peak area," for i in IDS)
        + "\nala,90.1,9,1.5,9,2.5,9,3.5,9,4.5,\ngly,76,9,20,9,,9,40,9,5000,\n",
        "metadata.tsv": "filename|ATTRIBUTE_group\nS4.mzML|well\nS3.mzML|well\n"
        "S2.mzML|ill\nS1.mzML|ill\n",
    },
    "mzmine modular": {
        "full.csv": "id,area,mz,"
        + ",".join(f"datafile:{i}:feature_state,datafile:{i}:area" for i in IDS)
        + "\nala,4.5,90.1,A,1.5,A,2.5,A,3.5,A,4.5\ngly,5000,76,A,20,UNKNOWN,,A,40,A,5000\n",
        "metadata.csv": "filename,group\nS1,ill\nS2,ill\nS3,well\nS4,well\n",
    },
    "w4m": {
        "1_dataMatrix.tsv": '""|"S1"|"S2"|"S3"|"S4"\n"ala"|1.5|2.5|3.5|4.5\n"gly"|20|NA|40|5000\n',
        "2_sampleMetadata.tsv": "|class|batch\nS4|well|a\nS3|well|b\nS2|ill|a\nS1|ill|b\n",
        "3_variableMetadata.tsv": "variableMetadata|mz\ngly|76\nala|90.1\n",
    },
    "xcms": {
        "peaks.tsv": "name|mzmed|mzmin|rtmed|npeaks|ill|well|S1|S2|S3|S4|pcgroup\n"
        "1|ala|90.1|90|61|5|2|2|1.5|2.5|3.5|4.5|1\n2|gly|76|75.9|70|3|1|2|20|NA|40|5000|2\n"
    },
}
_ROWS = [[None if np.isnan(x) else x for x in row] for row in VALUES.tolist()]
_SAMPLES = list(zip(IDS, GROUPS, _ROWS, strict=True))
WORKBOOKS = {
    "metabolon": {
        "ScaledImpData": [[None, None, "SAMPLE NAME", "S1"], ["BIOCHEMICAL", "COMP ID", "HMDB", 1]],
        "OrigScale": [
            [None, None, "SAMPLE NAME", *IDS],
            [None, None, "CLIENT IDENTIFIER", *"abcd"],
            ["BIOCHEMICAL", "COMP ID", "Group   HMDB", *GROUPS],
            ["ala", 7, "HMDB161", 1.5, 2.5, 3.5, 4.5],
            ["gly", 8, None, 20, None, 40, "5,000"],
        ],
    },
    "metabolon new": {
        "Chemical Annotation": [["CHEM_ID", "CHEMICAL_NAME"], [58, "gly"], [811, "ala"]],
        "Sample Meta Data": [
            ["PARENT_SAMPLE_NAME", "GROUP_NAME"],
            *(s[:2] for s in _SAMPLES[::-1]),
        ],
        "Log Transformed Data": [["PARENT_SAMPLE_NAME", 811, 58], *([i, 0, 0] for i in IDS)],
        "Peak Area Data": [["PARENT_SAMPLE_NAME", 811, 58], *([i, *r] for i, _, r in _SAMPLES)],
    },
    "cimcb": {
        "Data": [["SampleID", "Class", "Dose", *NAMES], *([i, g, 7, *r] for i, g, r in _SAMPLES)],
        "Peak": [["Idx", "Name", "Label"], [1, "ala", "alanine"], [2, "gly", "glycine"]],
    },
    "biocrates workbook": {
        "Data": [
            ["Sample identification", "Sample description", "Measurement time", *NAMES],
            *([i, g, "2022-01-20 18:08", *r] for i, g, r in _SAMPLES),
        ]
    },
}


def write_sheets(path, sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "d-mmm"}) as book:
        book.set_properties({"created": datetime.datetime(2020, 1, 1)})
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def write_export(kind, folder):
    if kind in TEXTS:
        for name, text in TEXTS[kind].items():
            (folder / name).write_text(text.replace("|", "\t"))
        return folder / next(iter(TEXTS[kind]))
    path = folder / "export"
    if kind in WORKBOOKS:
        write_sheets(path, WORKBOOKS[kind])
    else:
        _WRITERS[kind](path)
    return path


def _mwtab_json(path):
    samples = [{"Sample ID": i, "Factors": {"State": group}} for i, group, _ in _SAMPLES]
    rows = [
        {"Metabolite": name, **{i: str(row[column] or "") for i, _, row in _SAMPLES}}
        for column, name in enumerate(NAMES)
    ]
    study = {"SUBJECT_SAMPLE_FACTORS": samples, "MS_METABOLITE_DATA": {"Data": rows}}
    path.write_text(json.dumps({"METABOLOMICS WORKBENCH": {}, **study}))


def _parquet(path):
    pd.DataFrame(VALUES, IDS, NAMES).assign(group=pd.Categorical(GROUPS)).to_parquet(path)


def _h5ad(path):
    with h5py.File(path, "w") as file:
        file["X"], file["obs/_index"], file["var/gene"] = VALUES, IDS, NAMES
        file["obs/group/categories"], file["obs/group/codes"] = ["well", "ill"], [1, 1, 0, 0]
        file["obs/age/values"], file["obs/age/mask"] = [7, 8, 0, 9], [False, False, True, False]
        file["obs"].attrs.update({"_index": "_index", "column-order": ["group", "age"]})
        file["var"].attrs.update({"_index": "gene", "column-order": np.empty(0)})


def _sparse_h5ad(path):
    """As anndata wrote it before 0.7."""
    with h5py.File(path, "w") as file:
        file["X/data"], file["X/indices"] = VALUES.T.ravel(), [0, 1, 2, 3] * 2
        file["X/indptr"] = [0, 4, 8]
        file["X"].attrs.update({"h5sparse_format": "csc", "h5sparse_shape": [4, 2]})
        codes = list(zip(IDS, [0, 0, 1, 1], strict=True))
        file["obs"] = np.array(codes, [("index", "S2"), ("group", "i1")])
        file["var"] = np.array([(name,) for name in NAMES], [("index", "S3")])
        file["uns/group_categories"] = ["ill", "well"]


_WRITERS = {"mwtab json": _mwtab_json, "parquet": _parquet, "h5ad": _h5ad, "h5ad old": _sparse_h5ad}
KINDS = [*TEXTS, *WORKBOOKS, *_WRITERS]
