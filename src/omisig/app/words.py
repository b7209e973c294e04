"""The settings as the app names them, and the commands' messages in those words."""

import re
from collections.abc import Collection

from omisig.app.entries import ROLES, Entries, EntryError, files_of
from omisig.errors import InputError
from omisig.settings import Study
from omisig.settings.options import KEYWORD_OPTIONS

_LABELS = {
    **{role: words for role, words in ROLES.items() if role != "model"},
    "group": "Column of groups",
    "case": "Cases",
    "control": "Controls",
    "outcome": "Column to predict",
    "time": "Column of times",
    "event": "Column of events",
    "event_label": "The event happened if it says",
    "sets": "Matched sets",
    "order": "Injection order",
    "adjust": "Balance for",
    "covariate": "Compare with",
    "subgroup": "Show subgroups",
    "describe": "In Table 1",
    "contrast": "Further comparisons",
    "id_column": "Column of sample ids",
    "sample_column": "Treat as sample data",
    "feature_column": "Treat as features",
    "max_qc_variation": "Most variation in the QCs",
    "n_modules": "Number of modules",
    "n_members": "Number of members",
    "n_trees": "Number of trees",
    "jobs": "Cores",
}
_FLAG = re.compile(r"(?<![\w'-])--([a-z][a-z-]*[a-z])( none| ratio| table| samples-in-\w+)?")


def label(option: str) -> str:
    return _LABELS.get(option, option.replace("_", " ").capitalize())


def _option(flag: str) -> str:
    return KEYWORD_OPTIONS.get(flag, flag.replace("-", "_"))


def in_app_words(message: str) -> str:
    def spelled(found: re.Match[str]) -> str:
        option, value = _option(found[1]), found[2]
        if option not in Study.option_names():
            return "name for the study" if option == "out" else found[0]
        return f"“{label(option)}{f':{value}' if value else ''}”"

    return _FLAG.sub(spelled, message)


def placed(error: InputError, entries: Entries, shown: Collection[str]) -> dict[str, str]:
    """The message, under the entry that can mend it, or under "" if the page shows none that can."""
    message = str(error)
    named = [error.name] if isinstance(error, EntryError) else []
    flagged = [_option(found[1]) for found in _FLAG.finditer(message)]
    quoted = [
        name
        for name, values in entries.items()
        if any(repr(one) in message for one in values if one)
    ]
    files = [f"file:{path}" for path in files_of(entries) if path.rpartition("/")[2] in message]
    # Of two entries that quote one column, the outcome is the less likely to be the mistake.
    candidates = (*named, *flagged, *reversed(quoted), *files)
    return {next((name for name in candidates if name in shown), ""): in_app_words(message)}
