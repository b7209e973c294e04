"""The words that labs use for what is not a measurement.

Each pattern must match a whole name, so that BMI1, ID2, AGER or "Blood group antigen" stay
features. Case is ignored, and a space stands for any punctuation or none.
"""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from omisig.readers.cells.kinds import matches

_WRAPPING = re.compile(
    r"^(factor value|characteristics|parameter value|comment) ?\[|\]$|^attribute_", re.IGNORECASE
)
_MARK = r"[-\s_./:,()]"
_BREAK = f"{_MARK}+"
_UNIT = r"( (\(.*\)|\[.*\]))?"
_NUMBERED = r"(ids?|identifier|name|no|nr|num|number|code)"
_PERSON = r"(subject|subj|patient|participant|donor|individual|person|animal|mouse|volunteer)"
_SPAN = r"(hours?|days?|weeks?|months?|years?|yrs?)"

SAMPLE_ID = (
    rf"(sample|specimen)s?( {_NUMBERED})?|file( name)?|bar code|geo accession|sample metadata"
)
PERSON_ID = rf"{_PERSON}s?( {_NUMBERED})?|eid|ptid|u?subjid"
ANY_ID = rf"{SAMPLE_ID}|{PERSON_ID}|{_NUMBERED}|row names?|.*{_BREAK}id|(?-i:.*[a-z]I[Dd])"
FEATURE_ID = (
    r"(feature|metabolite|compound|analyte|biochemical|molecule|lipid|gene|probe( set)?|protein"
    rf"|peptide|transcript|variable|peak|marker|mirna|otu)s?( ({_NUMBERED}|symbol|species))?"
    r"|id ref|symbol|(ensembl|entrez)( gene)?( id)?|data matrix|variable metadata"
)
# Sample ids that say what they are.
SAMPLE_LIKE = (
    rf"(s|sample|{_PERSON}|gsm|srr|qc|pool|blank|case|control|ctrl) \d+( [a-z])?"
    r"|tcga-.*|.*\.(cel|mzml|mzxml|raw|bam)"
)
# Names that mean a row counter if the column does count rows.
COUNTER = r"|x|n|v1|#|no|nr|num|number|s no|(unnamed|column|level) \d*|index|idx|row"
SUMMARY = r"(grand )?total|sum|mean|average|avg|median|sd|std( dev)?|stdev|(qc )?(cv|rsd)"
UNITS = r"|units?"

# Columns of the study's design, each from the plainest name to the least plain.
GROUP_NAMES = (
    r"(sample |study |treatment |disease )?(class|label|group)( name| label)?",
    r"condition|diagnosis|dx|disease( state| status)?|phenotype|case control|treatment|status",
    "factors?|sample description",
)
_WHICH = rf"( {_NUMBERED}| #)?"
SUBJECT_NAMES = (PERSON_ID, rf"{_PERSON} #|record {_NUMBERED}|record|mrn")
_IN_THE_LAB = "run|analysis|analytical|acquisition|injection|measurement|assay|scan|sequencing"
RUN_DATE = rf"({_IN_THE_LAB}) (date|day)|date (of )?({_IN_THE_LAB})|date (acquired|analy[sz]ed)"
BATCH_NAMES = (
    rf"(({_IN_THE_LAB}|ms|lab|extraction|prep|processing) )?batch{_WHICH}",
    rf"((assay|sample) )?plate{_WHICH}",
    RUN_DATE,
)
SITE_NAMES = (
    r"((study|clinical|collection|recruitment|recruiting|enroll?ment) )?"
    rf"(site|cent(re|er)|hospital|clinic){_WHICH}",
)
SET_NAMES = (
    rf"(pair|match(ed|ing)?( (set|pair|group))?|(case control|twin) (set|pair)|case set){_WHICH}",
    rf"(family|household|sibship|cage|litter){_WHICH}|fam id|set {_NUMBERED}",
)
# Columns that number a subject's samples.
REPEAT_NAMES = rf"(visit|(tech(nical)? )?replicate|time point){_WHICH}"
ORDER_NAMES = (r"(injection|inj|run|acquisition|analysis|analytical) (order|sequence)", "order")
# The column that keeps a sample's id when its repeated injections are numbered.
ORIGINAL_ID = "original id"
INJECTION_TYPE = r"(sample|file|injection|run|qc) (type|role)"

_SCORES = (
    r"ham ?[da]|hdrs|hrsd|madrs|bdi|phq|gad 7|qids|ymrs|panss|shaps|stai|hads|ces d|epds|psqi"
    r"|mmse|moca|updrs|edss|ados|ecog|nihss|gleason|apgar|apache|sofa|das 28"
)
SAMPLE_FIELD = "|".join(
    [
        SAMPLE_ID,
        PERSON_ID,
        rf"id|.*{_BREAK}id|index|idx|row( {_NUMBERED}| index)?|unnamed \d+",
        rf"age( (in )?{_SPAN}| y| group|{_BREAK}(at|of){_BREAK}.*)?",
        r"(sex|gender|race|ethnicity|(fe)?male)( code)?",
        r"bmi( kg m2)?|body mass index|(body )?(weight|height)( (kg|g|lbs?|cm|m))?",
        r"(sample |study |treatment |disease )?(class|label|group|condition|cohort|type)"
        rf"( {_NUMBERED}| label| numeric| binary)?",
        r"(is )?(case|control)|case control|([a-z]+ )?status|diagnosis|dx|disease|phenotype|outcome",
        r"target|response|responder|treatment|stage|grade|severity|smok(er|ing)|menopause",
        rf"(batch|plate|well|run|site|cent(er|re)|visit|replicate|family|pair)( {_NUMBERED})?",
        *SUBJECT_NAMES,
        *BATCH_NAMES,
        *SITE_NAMES,
        *SET_NAMES,
        REPEAT_NAMES,
        rf"((injection|inj|run|acquisition|analysis|sample) )?order|injection( {_NUMBERED})?",
        rf"(storage|freezer|fasting|survival|follow up)( (time|duration))?( {_SPAN})?",
        rf"{_SPAN}( (in )?(storage|stored|freezer)|{_BREAK}(since|to|from|of){_BREAK}.*)?",
        rf"time( point)?|date|.*{_BREAK}date({_BREAK}.*)?|date{_BREAK}.*|dob",
        r"(drawn|collected|sampled|measured)( on| at)?",
        rf"bai({_BREAK}.*)?",  # apart from the other scores, because BAI1 to BAI3 are genes
        r"qc|rin|pmi|osmolality|dilution( factor)?|library size|fold|split|(comment|note|remark)s?",
        rf"({_SCORES})( (\d\d|[289]|ii))?({_BREAK}.*| total| score)?|(.*{_BREAK})?score",
    ]
)
FEATURE_FIELD = "|".join(
    [
        FEATURE_ID,
        r"(row |average |mean |precursor )?(m z|rt|retention( time| index)?|ret time)"
        r"( (med|min|max|sec|s|minutes|seconds))?",
        r"((exact|neutral|monoisotopic) )?mass|mass to charge|mw|molecular weight|ri|ccs|ppm",
        r"charge|adducts?|isotopes?|(chemical |molecular )?formula|smiles|inchi( key)?|npeaks",
        r"(hmdb|kegg|pubchem|chebi|chemspider|cas|uniprot|refseq|comp|chem)( (c?id|number))?",
        r"(super |sub )?pathway|description|annotation|platform|polarity|units?|l?lo[dq]|uloq",
        r"chr|chromosome|start|end|strand|(gene )?length|(row|alignment) id",
        r"(adj )?[pq] val(ue)?|padj|fdr|log 2? (fc|fold change)|fold change|base mean",
    ]
)


def named(labels: Sequence[str] | pa.Array, pattern: str) -> np.ndarray:
    """Which labels are one of the pattern's words, with or without a unit in brackets."""
    spelled = f"({pattern}){_UNIT}\\.?".replace(" ?", " ").replace(" ", f"{_MARK}*")
    return matches(
        labels if isinstance(labels, pa.Array) else pa.array(labels, pa.string()), spelled
    )


def unwrapped(names: Sequence[str]) -> list[str]:
    """Column names without what ISA-Tab and GNPS wrap them in."""
    return [_WRAPPING.sub("", name) for name in names]


def is_named(label: str, pattern: str) -> bool:
    return bool(named([label], pattern)[0])


def names_a_batch(name: str) -> bool:
    """Or a plate or site. These are categories even when they are numbered."""
    return is_named(name, rf"(\w+{_MARK})?(batch|plate|site|cent(re|er)|hospital){_WHICH}")
