"""From features to keys that pathway sets also use: HMDB, KEGG, ChEBI and Entrez ids, and names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import pandas as pd

# For each kind: the columns that hold it, its spelling there, and its one spelling as a key.
_KINDS = {
    "hmdb": (r"(group |sample +)?hmdb.*", r"(?:HMDB:?)+(\d{5}|\d{7})", "HMDB{:0>7}"),
    "kegg": (r"kegg( ?(id|compound).*)?", r"(?:cpd:|kegg:)?([CDG]\d{5})", "{}"),
    "chebi": (r"chebi.*", r"(?:CHEBI:?)?(\d+)(?:\.0)?", "CHEBI:{}"),
    "entrez": (r"entrez.*|(ncbi )?gene ?id", r"(\d+)(?:\.0)?", "entrez:{}"),
}
_GENE_COLUMNS = r"(gene|hgnc) ?(symbol|name)?s?|symbol|pr gene symbol"
_NAME_COLUMNS = (
    r"((preferred|chemical|compound|metabolite|refmet|biochemical) ?)?name|label|biochemical"
    r"|compound|metabolite( identification)?"
)
_MIXED_COLUMNS = r"database identifier|bio id|identifiers?"
NO_VALUE = r"|-+|n/?a|nan|null|none|unknown"
_GREEK = str.maketrans({"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "ω": "omega"})


@dataclass(frozen=True)
class Identifiers:
    table: pd.DataFrame
    """One row per feature, one column per kind of id."""
    keys: pd.DataFrame
    """feature, kind and key."""
    problems: pd.DataFrame
    """feature, problem and detail."""


def columns_like(table: pd.DataFrame, pattern: str) -> list[str]:
    return [
        name for name in table if re.fullmatch(pattern, re.sub(r"[_.]", " ", name).strip().lower())
    ]


def name_keys(names: pd.Series) -> pd.Series:
    """The same for "L-Lactic acid" and "lactate"."""
    plain = names.str.casefold().str.translate(_GREEK).str.replace(r"^l-|\*+$", "", regex=True)
    plain = plain.str.replace(r"ic ?acid$", "ate", regex=True)
    return "name:" + plain.str.replace(r"[\s_,'-]", "", regex=True)


def _spelled(cells: pd.Series, kind: str) -> pd.Series:
    _, pattern, spelling = _KINDS[kind]
    found = cells.str.extract(rf"(?i)^{pattern}$", expand=False).dropna()
    return found.str.upper().map(spelling.format).reindex(cells.index).astype(object)


def _self_evident(cells: pd.Series) -> pd.DataFrame:
    """Kind and key of text that may be a prefixed id or a name. A bare number is only a name."""
    keys = pd.DataFrame({"kind": "name", "key": name_keys(cells)})
    prefixed = cells[cells.str.match(r"(?i)hmdb|chebi|cpd:|kegg:|[CDG]\d{5}$")]
    for kind in ("hmdb", "kegg", "chebi"):
        found = _spelled(prefixed, kind).dropna()
        keys.loc[found.index, "kind"], keys.loc[found.index, "key"] = kind, found
    return keys


def member_keys(members: pd.Series) -> pd.Series:
    """For the members of a pathway file, where a bare number is an Entrez gene."""
    return _self_evident(members)["key"].mask(members.str.isdigit(), "entrez:" + members)


def _entries(table: pd.DataFrame, pattern: str, separators: str | None) -> pd.DataFrame:
    """Every filled entry of the matching columns, with its row."""
    cells = pd.concat(
        [pd.Series(dtype=str), *(table[name] for name in columns_like(table, pattern))]
    )
    if separators and len(cells):
        cells = cells.str.split(separators, regex=True).explode()
    cells = cells.astype(str).str.strip()
    return (
        cells[~cells.str.fullmatch(NO_VALUE, case=False)]
        .rename("text")
        .rename_axis("row")
        .reset_index()
    )


def _keys_of(table: pd.DataFrame) -> pd.DataFrame:
    """row, text, kind and key, for a table whose index is its first name. Malformed ids have no key."""
    own = pd.DataFrame({"row": range(len(table)), "text": table.index.astype(str)})
    table = table.reset_index(drop=True)
    named = pd.concat(
        [own, _entries(table, _NAME_COLUMNS, None), _entries(table, _MIXED_COLUMNS, r"[|;]")],
        ignore_index=True,
    )
    genes = _entries(table, _GENE_COLUMNS, r"///|[|;,]")
    parts = [
        named.join(_self_evident(named["text"])),
        genes.assign(kind="gene", key=name_keys(genes["text"])),
    ]
    for kind, (pattern, _, _) in _KINDS.items():
        entries = _entries(table, pattern, r"///|[|;,\s]")
        parts.append(entries.assign(kind=kind, key=_spelled(entries["text"], kind)))
    return pd.concat([part.astype(object) for part in parts], ignore_index=True).astype(
        {"row": int}
    )


def identify(
    annotations: pd.DataFrame,
    synonyms: Sequence[pd.DataFrame] = (),
    blocks: pd.Series | None = None,
) -> Identifiers:
    """Both are tables of text, indexed by name. A synonym supplies only kinds that a feature lacks."""
    own = _keys_of(annotations)
    problems = [own[own["key"].isna()].assign(problem="malformed id")]
    keys = own.dropna(subset="key")
    if synonyms:
        known = _keys_of(pd.concat(synonyms).fillna("")).dropna(subset="key")
        problems.append(_contradictions(keys, known))
        # An id is better evidence than a name, so ids are followed first.
        for by_name in (False, True):
            asking = keys[keys["kind"].isin(["name", "gene"]) == by_name]
            found = _linked(asking, known)
            lacking = ~_pairs(found, "kind").isin(_pairs(keys, "kind"))
            keys = pd.concat([keys, found[lacking]], ignore_index=True)
    keys = keys.drop_duplicates(["row", "kind", "key"])
    ids = keys[keys["kind"] != "name"]
    ids = ids.assign(
        text=ids["text"].where(ids["kind"] == "gene", ids["key"].str.removeprefix("entrez:"))
    )
    ids["block"] = "" if blocks is None else blocks.to_numpy()[ids["row"]]
    problems += [
        ids[ids.duplicated(["row", "kind"], keep=False)].assign(problem="several ids of one kind"),
        # Several probes to a gene are normal, and so is one molecule in two blocks.
        ids[
            ids.duplicated(["block", "key"], keep=False)
            & ids["kind"].isin(["hmdb", "kegg", "chebi"])
        ].assign(problem="id shared with another feature"),
    ]
    features, keys = annotations.index, pd.concat([keys, _other_forms(keys)], ignore_index=True)
    table = pd.DataFrame({kind: _joined(part, ["row"]) for kind, part in ids.groupby("kind")})
    listed = _joined(pd.concat(problems), ["problem", "row"]).rename("detail").reset_index()
    return Identifiers(
        table.reindex(range(len(features))).fillna("").set_axis(features),
        keys.assign(feature=features[keys["row"]])[["feature", "kind", "key"]],
        listed.assign(feature=features[listed["row"]])[["feature", "problem", "detail"]],
    )


@cache
def _common_metabolites() -> pd.DataFrame:
    """entry, kind and key."""
    with (files("omisig.pathways") / "common_metabolites.tsv").open(encoding="utf-8") as file:
        table = pd.read_csv(file, sep="\t", dtype=str)
    cells = pd.concat([column.str.split(";").explode() for _, column in table.items()])
    return _self_evident(cells.reset_index(drop=True)).assign(entry=cells.index)


def _other_forms(keys: pd.DataFrame) -> pd.DataFrame:
    """Every id of a common metabolite. Labs give its neutral form, and Reactome a charged one."""
    common = _common_metabolites()
    matches = keys.loc[keys["kind"] != "gene", ["row", "kind", "key"]].merge(
        common[["key", "entry"]]
    )
    by_id = matches["kind"] != "name"
    matches = matches[by_id | ~matches["row"].isin(matches["row"][by_id])]
    return matches[["row", "entry"]].drop_duplicates().merge(common).drop(columns="entry")


def _joined(entries: pd.DataFrame, by: list[str]) -> pd.Series:
    return (
        (entries["text"] + "; ").groupby([entries[name] for name in by]).sum().astype(str).str[:-2]
    )


def _pairs(keys: pd.DataFrame, column: str) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(keys[["row", column]])


def _linked(asking: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """The ids on the synonym rows that share a key with each feature."""
    matches = asking[["row", "key"]].merge(known[["row", "key"]].rename(columns={"row": "entry"}))
    ids = known[known["kind"] != "name"].rename(columns={"row": "entry"})
    return matches[["row", "entry"]].merge(ids).drop(columns="entry")


def _contradictions(keys: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """Ids that the synonyms give to another molecule, while giving this name a different one."""
    by_name = _linked(keys[keys["kind"] == "name"], known)
    doubtful = keys[
        _pairs(keys, "kind").isin(_pairs(by_name, "kind"))
        & ~_pairs(keys, "key").isin(_pairs(by_name, "key"))
    ]
    names = known[known["kind"] == "name"].drop_duplicates("row").set_index("row")["text"]
    owners = known.drop_duplicates("key").set_index("key")["row"].map(names)
    owned = doubtful.assign(
        text=doubtful["key"] + " is " + doubtful["key"].map(owners).astype(object)
    )
    return owned.dropna(subset="text").assign(problem="id contradicts the name")
