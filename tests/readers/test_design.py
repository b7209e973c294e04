import pytest

from omisig.cohort import Design


def table(ids=None, **columns):
    cells = [column.split(",") for column in columns.values()]
    ids = ids.split(",") if ids else [f"S{i}" for i in range(len(cells[0]))]
    rows = [[*row, "1.5", "2.5"] for row in zip(ids, *cells, strict=True)]
    return "\n".join(map(",".join, [["sample_id", *columns, "a", "b"], *rows]))


@pytest.mark.parametrize(
    ("columns", "roles"),
    [
        ({"sampleType": "sample,pool,Blank,Standard L1"}, "sample qc blank standard"),
        ({"group": "standard,standard care,QC,solvent blank"}, "sample sample qc blank"),
        ({"Muscle": "lost,lost,kept,Pooled QC"}, "sample sample sample qc"),
        ({"group": "x,x,y,y", "province": "QC,ON,QC,BC"}, "sample sample sample sample"),
        ({"ids": "QC_03,Blank1,STD_1,WCQA-1,run_qc2.raw"}, "qc blank sample sample qc"),
        ({"ids": "QC1,QC2,QC3,P1", "group": "x,NA,y,x"}, "sample qc sample sample"),
        ({"ids": "QC1,QC2,P1", "sample_type": "sample,pool,sample"}, "sample qc sample"),
        ({"ids": "QC1,P1,P2", "sample_type": "plasma,plasma,plasma"}, "qc sample sample"),
        ({"ids": "pool1,pool2,pool3"}, "sample sample sample"),
    ],
)
def test_roles(read, columns, roles):
    assert read(table(**columns), orientation="samples-in-rows").roles.tolist() == roles.split()


@pytest.mark.parametrize(
    ("columns", "design"),
    [
        (
            {
                "Class": "x,y,x,y",
                "Patient ID": "1,1,2,2",
                "Batch": "1,1,1,2",
                "run_order": "4,2,1,3",
            },
            Design("Class", "Patient ID", "Batch", "run_order"),
        ),
        ({"donor": "1,2,3,4", "batch": "1,1,1,1", "order": "AB,BA,AB,C"}, Design()),
        ({"subject": "p,p,p,p"}, Design()),
        ({"subject": "p,q,NA,NA"}, Design()),
        ({"patient": "yes,no,no,yes"}, Design()),
        ({"group": "x,x,y,y", "subject": "ill,ill,well,well"}, Design("group")),
        ({"group": "x,x,QC,QC", "subject": "p,q,pool,pool"}, Design("group")),
    ],
)
def test_design(read, columns, design):
    assert read(table(**columns)).design == design


def test_design_comes_from_the_sheet_too(read):
    sheet = "id,group,participant\nS3,QC,\nS2,y,q\nS1,x,q\nS0,x,p"
    cohort = read(table("S0,S1,S2,S3"), sheet)
    assert cohort.design == Design("group", "participant")
    assert cohort.roles.to_dict() == {"S0": "sample", "S1": "sample", "S2": "sample", "S3": "qc"}
