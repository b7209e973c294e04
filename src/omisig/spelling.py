"""When two ids, names or labels are the same one, spelled differently."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from unicodedata import normalize

# Lone surrogates stand for the bytes of a file name that is not UTF-8.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_CONTROL_PICTURES = 0x2400


def fold(label: str) -> str:
    """The spelling shared by labels that differ only in case, padding or Unicode form."""
    return " ".join(normalize("NFKC", label).split()).casefold()


def printable(text: str) -> str:
    """With a sign for each character that a page, a figure or a terminal cannot hold."""

    def sign(found: re.Match[str]) -> str:
        code = ord(found[0])
        return chr(_CONTROL_PICTURES + code) if code < 32 else "\N{REPLACEMENT CHARACTER}"

    return UNPRINTABLE.sub(sign, text)


def label_key(label: str) -> str:
    """As `fold`, and without a spreadsheet's trailing ".0"."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", fold(label))


def as_r_name(folded: str) -> str:
    """What R's make.names, and so read.csv, makes of a column's name: 12-a becomes x12.a."""
    valid_start = re.match(r"[^\W\d_]|\.(?!\d)", folded)
    return re.sub(r"[^\w.]", ".", folded if valid_start else f"x{folded}")


def respelled(
    names: Sequence[str], known: Iterable[str], plain: Callable[[str], str] = fold
) -> list[str]:
    """Spell names as the known ones that they stand for, where the pairing is one to one.

    R's form is taken of one side at a time. Of both, it would pair (+)-catechin with (-)-catechin.
    """

    def by_r(name: str) -> str:
        return as_r_name(plain(name))

    exact = set(known)
    spare, wanted = set(names) - exact, exact.difference(names)
    found: dict[str, str] = {}
    for spell_name, spell_known in (plain, plain), (plain, by_r), (by_r, plain):
        if not (spare and wanted):
            break
        ours, theirs = _only_ones(spare, spell_name), _only_ones(wanted, spell_known)
        pairs = {ours[form]: theirs[form] for form in ours.keys() & theirs.keys()}
        spare, wanted, found = spare - pairs.keys(), wanted - set(pairs.values()), found | pairs
    return [found.get(name, name) for name in names]


def _only_ones(names: set[str], spell: Callable[[str], str]) -> dict[str, str]:
    forms = {name: spell(name) for name in names}
    counts = Counter(forms.values())
    return {form: name for name, form in forms.items() if counts[form] == 1}
