"""The exports that need no code of their own. A format's layouts are tried in order."""

from omisig.readers.formats.declared import Declaration, Long, Wide

_SKYLINE_MOLECULE = "molecule|molecule name|peptide|peptide modified sequence"

DECLARATIONS: dict[str, tuple[Declaration, ...]] = {
    "maxquant": (
        Wide(
            signature=("(majority )?protein ids",),
            names=("protein ids", "majority protein ids"),
            quantities={
                "LFQ intensity": r"LFQ[ ._]intensity[ ._](.+)",
                "Reporter intensity corrected": r"Reporter[ ._]intensity[ ._]corrected[ ._](.+)",
                "Intensity": r"Intensity[ ._](.+)",
                "iBAQ": r"iBAQ[ ._](?!peptides$)(.+)",
            },
        ),
    ),
    "fragpipe": (
        Wide(
            signature=("protein", "protein probability"),
            names=("protein",),
            quantities={
                "MaxLFQ Intensity": r"(.+?)[ .]MaxLFQ[ .]Intensity",
                "Intensity": r"(.+?)(?<!MaxLFQ)(?<!Unique)(?<!Total)(?<!Razor)[ .]Intensity",
                "Spectral Count": r"(.+?)(?<!Combined)(?<!Unique)(?<!Total)[ .]Spectral[ .]Count",
            },
        ),
        Wide(
            signature=("index", "max pep prob", "reference intensity"),
            names=("index",),
            annotations="number psm|protein.*|entry name|organism|indistinguishable proteins",
        ),
    ),
    "dia-nn": (
        Long(signature=("run", "protein group", "pg max lfq"), names=("protein group",)),
        Wide(
            signature=("protein group", "first protein description"),
            names=("precursor id", "protein group"),
            annotations="protein (ids|names)|n (proteotypic )?sequences|proteotypic|precursor charge",
        ),
    ),
    "spectronaut": (
        Long(
            signature=("r file name", "pg protein groups|pg protein accessions", "pg quantity"),
            names=("pg protein groups",),
            missing_words="filtered",
        ),
        Wide(
            signature=("pg protein (groups|accessions)",),
            names=("pg protein groups", "pg protein accessions"),
            # R's read.csv turns "[1] " into "X.1..".
            quantities={"PG.Quantity": r"(?:\[\d+\] |X\.\d+\.\.)?(.+)\.PG\.Quantity"},
            missing_words="filtered",
        ),
    ),
    "olink": (
        Long(
            signature=("sample id", "olink id", "npx"),
            names=("assay",),
            controls="((negative|plate|sample) )?control",
        ),
    ),
    "skyline": (
        Long(
            signature=("replicate|replicate name", _SKYLINE_MOLECULE, "area"),
            also="(product|precursor) m z|fragment ion",
            names=(_SKYLINE_MOLECULE,),
            repeats="sum",
            standards=("isotope label type", "heavy.*"),
        ),
        Wide(
            signature=(_SKYLINE_MOLECULE, "precursor m z"),
            names=(_SKYLINE_MOLECULE,),
            quantities={
                "Area": r"(.+?)(?<!Normali.ed)(?<!Total)(?<!Peak)(?<!Raw)[ .](?:Total[ .])?Area"
            },
        ),
    ),
    "compound-discoverer": (
        Wide(
            signature=("calc mw|molecular weight", "rt"),
            names=("name", "calc mw|molecular weight + rt"),
            quantities={
                "Area": r"Area: (.+?)(?: \(F\d+\))?",
                "Norm. Area": r"Norm\. Area: (.+?)(?: \(F\d+\))?",
            },
        ),
    ),
    "metaboscape": (
        Wide(
            signature=("feature id", "pepmass"),
            names=("feature id",),
            annotations="sigma score|max intensity|(name|molecular formula)( metaboscape)?",
        ),
    ),
    "featurecounts": (Wide(signature=("geneid", "chr", "strand", "length"), names=("geneid",)),),
    "metaphlan": (
        Wide(
            signature=("#?clade name",),
            names=("#?clade name",),
            annotations="ncbi tax id|clade taxid",
            ending="_profile",
        ),
    ),
}
