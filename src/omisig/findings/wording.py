"""Every finding's words, for the terminal and the page alike.

In a sentence, `{names:list}` quotes the first few of a list, `{names:list12}` more of them, and
`{option}` is the finding's option as the front spells it. `{metric:name}` is "AUC", and
`{metric:one}` "an AUC".
"""

from collections.abc import Callable, Iterable
from string import Formatter
from typing import Any

from omisig.errors import listing
from omisig.findings.finding import Finding, Severity

_WHY_LEFT_OUT = {
    "injection": "{role} injection",
    "other group": "group {label}",
    "no group": "no group label",
    "no outcome": "no value in {columns:list}",
    "by rule": "rule {rule}",
    "empty sample": "no measured value",
    "listed": "listed in {file}",
    "copy of group": "a numeric copy of the outcome",
    "empty feature": "empty",
    "sparse feature": "over {most:.0%} missing or undetected",
    "constant feature": "constant",
    "noisy feature": "varies too much in the QC injections",
    "background feature": "too close to the blanks",
}
_OF_THE_DATA = {
    # A reader's note, or a sentence in the results of the first release.
    "as said": "{text}",
    "idle rule": "The rule {rule} matches no sample of the study.",
    "misspelt label": (
        "{samples:list} left out, labelled {label!r}. If that is a misspelling of {close!r}, correct "
        "it or name it as a further label."
    ),
    "copies set aside": "Set aside {features:list}: a copy of the outcome.",
    "perfect separator": (
        "Alone, {features:list} separates the groups perfectly. Check that it is a measurement, and "
        "not a score or a trace of how samples were handled."
    ),
    "unknown features": "{file} lists {features:list}, which the table does not have.",
    "covariate gaps": (
        "{column!r} is missing for {samples:list}, which are balanced as a category of their own."
    ),
    "outlying samples": "Far from the other samples, but kept: {samples:list}.",
    "no pathway matches": (
        "No feature matches the pathway files. Give ids or gene symbols with {option}, or in the "
        "annotations."
    ),
}
_OF_QUALITY_CONTROLS = {
    "qcs negative": "The QC injections hold negative values, so they were not used.",
    "qcs not pooled": (
        "Nearly every feature varies too much in the QC injections, so they are probably not one "
        "pooled sample. They were not used to filter features."
    ),
    "drift corrected": "Levels and drift were corrected from {count} QC injections, by {columns:list}.",
    "levels corrected": "Levels, but not drift along the run, were corrected from {count} QC injections.",
    "batch uncorrected": "Batch {batches:list} has too few QC injections to be corrected.",
    "qcs lacking": (
        "The training samples were corrected from pooled QC injections, and this table has none. Its "
        "drift and batch level stay in the predictions."
    ),
}
_OF_THE_DESIGN = {
    "kept together": "Samples with the same {column!r} were kept in one fold.",
    "matched": "Samples with the same {column!r} were kept in one fold and compared with each other.",
    "subjects in ids": (
        "Ids such as {samples:list} were taken for one subject, and kept in one fold. If they are not, "
        "pass {option} none."
    ),
    "near duplicates": (
        "These pairs are near duplicates, and were each treated as one subject: {pairs:list}. If "
        "subjects were measured more than once, name their column with {option}."
    ),
    "batch gaps": "{column!r} is empty for {samples:list}, which are compared only with each other.",
    "weak permutations": (
        "Most subjects share their batch or site, within a fold, with no one of the other group, so "
        "the permutation test has little power. Fewer {option} give it more."
    ),
    "sites shared": "No {column!r} was left out, since some subjects were at several.",
    "site holds a group": "Site {sites:list} holds a whole group, so it cannot be left out.",
    "site fails": (
        "A model trained on the other sites fails at site {site!r} ({metric:name} "
        "{figure:z.2f}), so it may fail at "
        "a new one."
    ),
}
_OF_CONFOUNDING = {
    "differs, balanced": (
        "The groups differ in the {aspect} of {column!r} (p = {p:.2g}), which is balanced for."
    ),
    "differs": "The groups differ in the {aspect} of {column!r} (p = {p:.2g}). The model may be using it.",
    "gaps differ": (
        "The groups differ in their share of values that are missing or zero (p = {p:.2g}). The model "
        "may be using it."
    ),
    "blocks differ": (
        "The groups differ in {column} (p = {p:.2g}). The consensus model does not use that as "
        "evidence; any other model may."
    ),
    "others differ": (
        "The groups also differ in {columns:list12}. If one of these is not part of the condition, it "
        "may explain the result: name it with {option}."
    ),
    "others spread": (
        "One group is more spread out in {columns:list12}. If that is not part of the condition, it "
        "may explain the result: name it with {option}."
    ),
    "uneven detection": (
        "One group more often has no value, or zero, in {features:list} (q < 0.05). That can be a low "
        "concentration, or a difference in how the groups were measured."
    ),
    "depth differs": "The groups differ in sequencing depth, so deep samples were thinned.",
    "level differs": (
        "The groups differ in overall level, as dilution or loading would make them, so samples were "
        "brought to one level. If the level is biology, use {option} none."
    ),
    "level left in": (
        "{higher} of {total} features are higher in the cases. If that is dilution or loading, use "
        "{option} ratio."
    ),
    "level alone": "Alone, the samples' overall level gives {metric:one} of {figure:z.2f}.",
    "rival imputer": (
        "In the comparison of models, {models:list} fills gaps by SVD, since its usual search for "
        "neighbours is slow with this many features."
    ),
    "not above covariates": (
        "The molecules are not clearly better than the covariates alone, which reach "
        "{metric:one} of {figure:z.2f}."
    ),
    "below covariates": (
        "The molecules do worse than the covariates alone, which reach {metric:one} of {figure:z.2f}."
    ),
    "maybe below covariates": (
        "The molecules do worse than the covariates alone, which reach {metric:one} of "
        "{figure:z.2f}, though the "
        "difference could be chance."
    ),
    "nothing balanced": "Nothing was balanced for. Age, batch or storage time could explain a signal.",
    "small group": "The smallest group has only {count} subjects.",
    "few events": "Only {count} subjects had the event.",
    "few subjects": "There are only {count} subjects.",
    "one cohort": (
        "The estimate is from cross-validation in one cohort. Only another cohort can confirm it."
    ),
}
_OF_SUBGROUPS = {
    "subgroup missed": (
        "Where {column!r} is {level!r}, the model finds only {share:.0%} of the cases, against up to "
        "{best:.0%} elsewhere."
    ),
    "subgroup alarmed": (
        "Where {column!r} is {level!r}, the model clears only {share:.0%} of the controls, against up to "
        "{best:.0%} elsewhere."
    ),
    "subgroup fails": (
        "Where {column!r} is {level!r}, the model is of little use: {metric:name} "
        "{figure:z.2f}, against up "
        "to {best:z.2f} elsewhere."
    ),
    "clusters with column": "Among {among}, the samples form two clusters that go with {column!r}.",
    "clusters unexplained": (
        "Among {among}, the samples form two clusters that no sample column explains. That can be a "
        "subtype, or a batch that was not recorded."
    ),
    "two modes with column": (
        "Among {among}, the values of {names:list} form two clouds that go with {column!r}. That can be a "
        "subtype, or a difference in how those samples were handled."
    ),
    "two modes unexplained": (
        "Among {among}, the values of {names:list} form two clouds that no sample column explains. That "
        "can be a subtype, or a batch that was not recorded."
    ),
}
_OF_NEW_SAMPLES = {
    "trained on": (
        "{count} of {total} samples have the values of samples that the model was trained on: "
        "{samples:list}. Their answers flatter it, so they do not count as validation."
    ),
    "features absent": (
        "{count} of the model's {total} features are absent or empty and were treated as missing: "
        "{features:list20}."
    ),
    "covariate unknown": "Missing or new values of {column!r} were adjusted as if average.",
    "features shifted": (
        "Most samples have {features:list} outside the training range. Check that the units are those "
        "of the training table."
    ),
    "cohort shifted": (
        "The whole cohort is shifted from the training samples, as by another batch or platform. The "
        "order of the probabilities may hold, but their size and the calls may not. Run the training "
        "study's pooled QC with these samples, or train again on both cohorts with {option}."
    ),
    "uncalled": (
        "{count} of {total} samples were left uncalled, most often for {reason}: {samples:list}. The "
        "column 'reason' has each one's."
    ),
    "injections unscored": "{count} QC, blank or standard injections were not scored.",
    "no validation": "Validation needs samples of each of {labels:list12} in {columns:list}.",
    "too few outcomes": "Too few samples have an outcome in {columns:list} to validate the model.",
    # Why one sample gets no call.
    "extreme values": "{features:list3} far outside the training range",
    "too many gaps": "{share:.0%} of values missing",
    "extreme level": "overall level far outside the training range",
    "far sample": "values unlike those in training",
}
# In place of the sentences that speak of groups, where the outcome is a number or a time.
_WITHOUT_GROUPS = {
    "perfect separator": (
        "Alone, {features:list} follows the outcome almost exactly. Check that it is a measurement, and "
        "not a score or a trace of how samples were handled."
    ),
    "weak permutations": (
        "Most subjects share their batch or site, within a fold, with no one of another outcome, so "
        "the permutation test has little power. Fewer {option} give it more."
    ),
    "site holds a group": "Without site {sites:list}, too little is left to train on.",
    "differs, balanced": "The outcome goes with {column!r} (p = {p:.2g}), which is balanced for.",
    "differs": "The outcome goes with {column!r} (p = {p:.2g}). The model may be using it.",
    "gaps differ": (
        "The outcome goes with the share of values that are missing or zero (p = {p:.2g}). The model "
        "may be using it."
    ),
    "blocks differ": (
        "The outcome goes with {column} (p = {p:.2g}). The consensus model does not use that as "
        "evidence; any other model may."
    ),
    "others differ": (
        "The outcome also goes with {columns:list12}. If one of these is not part of the condition, it "
        "may explain the result: name it with {option}."
    ),
    "others spread": (
        "The outcome goes with how extreme {columns:list12} is. If that is not part of the condition, "
        "it may explain the result: name it with {option}."
    ),
    "uneven detection": (
        "The outcome goes with having no value, or zero, in {features:list} (q < 0.05). That can be a "
        "low concentration, or a difference in how samples were measured."
    ),
    "depth differs": "The outcome goes with sequencing depth, so deep samples were thinned.",
    "level differs": (
        "The outcome goes with the samples' overall level, which dilution or loading can set, so samples "
        "were brought to one level. If the level is biology, use {option} none."
    ),
    "level left in": (
        "{higher} of {total} features rise with the outcome. If that is dilution or loading, use "
        "{option} ratio."
    ),
}
# Each metric's article and name.
METRICS = {"auc": ("an", "AUC"), "r2": ("an", "R²"), "c_index": ("a", "C-index")}
SENTENCES = (
    _WHY_LEFT_OUT
    | _OF_THE_DATA
    | _OF_QUALITY_CONTROLS
    | _OF_THE_DESIGN
    | _OF_CONFOUNDING
    | _OF_SUBGROUPS
    | _OF_NEW_SAMPLES
)


class _Wording(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec.startswith("list"):
            return listing(value, int(format_spec.removeprefix("list") or 5))
        if format_spec in ("name", "one"):
            return " ".join(METRICS[value][format_spec == "name" :])
        return format(value, format_spec)


def as_flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def words(finding: Finding, spell_option: Callable[[str], str] = as_flag) -> str:
    option = spell_option(finding.option) if finding.option else ""
    own = {} if finding.facts.get("has_groups", True) else _WITHOUT_GROUPS
    sentence = own.get(finding.code, SENTENCES[finding.code])
    return _Wording().format(sentence, option=option, **finding.facts)


def sentences(findings: Iterable[Finding], severity: Severity) -> list[str]:
    return [words(one) for one in findings if one.severity == severity]
