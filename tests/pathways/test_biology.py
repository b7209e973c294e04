import functools
import gzip
import http.server
import json
import threading
import zipfile

import numpy as np
import pandas as pd
import pytest
from cohorts import omisig, run_study, two_groups
from scipy import sparse, stats

from omisig import InputError, signature_of
from omisig.markers.contrast import plan_contrast
from omisig.markers.stable import unit_columns
from omisig.outcomes import TwoGroups
from omisig.pathways.enrichment import class_purity, enrich, rank_test
from omisig.pathways.identifiers import _common_metabolites, identify
from omisig.pathways.sets import annotated_sets, matched_sets, read_gmt


def frame(rows, *columns):
    return pd.DataFrame(rows, columns=["feature", *columns], dtype=str).set_index("feature")


ANNOTATIONS = frame(
    [
        ("L-Lactic acid", "", ""),
        ("cortisol", "HMDB00063", "COO735"),
        ("TAG 1", "", "C00042"),
        ("TAG 2", "hmdb0000001; HMDB00002", "cpd:C00042"),
        ("alanine", "HMDB0000190", "NA"),
        ("HMDB00161", "", ""),
        ("7137", "", ""),
    ],
    "HMDB_ID",
    "KEGG",
)
SYNONYMS = frame(
    [("lactate", "HMDB0000190", "422"), ("Alanine", "HMDB0000161", "CHEBI:16977")], "hmdb", "chebi"
)


def test_ids_come_from_annotations_names_and_synonyms():
    table = identify(ANNOTATIONS, [SYNONYMS]).table
    assert table.loc["L-Lactic acid", ["hmdb", "chebi"]].tolist() == ["HMDB0000190", "CHEBI:422"]
    assert table.loc["cortisol", ["hmdb", "kegg"]].tolist() == ["HMDB0000063", ""]
    assert table.loc["HMDB00161", "chebi"] == "CHEBI:16977"
    assert (table.loc["7137"] == "").all()


def test_doubtful_ids_are_listed():
    problems = set(identify(ANNOTATIONS, [SYNONYMS]).problems.itertuples(index=False, name=None))
    assert {
        ("cortisol", "malformed id", "COO735"),
        ("TAG 1", "id shared with another feature", "C00042"),
        ("TAG 2", "several ids of one kind", "HMDB0000001; HMDB0000002"),
        ("alanine", "id contradicts the name", "HMDB0000190 is lactate"),
    } <= problems


def test_probes_map_to_genes(tmp_path):
    probes = frame(
        [("1_at", "DDR1 /// MIR4640", "780"), ("2_at", "---", "")], "Gene Symbol", "ENTREZ_GENE_ID"
    )
    (tmp_path / "sets.gmt").write_text(
        "A\tna\tddr1\tTP53\t\nB%WikiPathways_20240101%WP1%Homo sapiens\thttp://x\t780\n"
    )
    matches = read_gmt(tmp_path / "sets.gmt").merge(identify(probes).keys)
    assert matches[["set", "feature"]].to_numpy().tolist() == [["A", "1_at"], ["B (WP1)", "1_at"]]


def test_a_table_is_no_gmt_file(tmp_path):
    (tmp_path / "sets.gmt").write_text("a,b,c\n")
    with pytest.raises(InputError, match="no GMT"):
        read_gmt(tmp_path / "sets.gmt")


def enrichment(X, y, sets):
    signature = signature_of(X, y)
    markers = signature.markers.set_index("feature")
    return enrich(sets, markers, signature.contrasts, signature.logged, 0), markers


def random_sets(cohort, count=60):
    """The correlated classes, and sets of random features."""
    rng = np.random.default_rng(0)
    members = [
        ("gmt", f"set {k}", name)
        for k in range(count)
        for name in rng.choice(cohort.values.columns, 12, False)
    ]
    return pd.concat(
        [
            annotated_sets(cohort.annotations[["class"]]),
            pd.DataFrame(members, columns=["source", "set", "feature"]),
        ]
    )


def test_a_planted_pathway_is_found_and_agrees_with_scipy():
    cohort, X, y = two_groups(0, 21, 97, 228)
    planted = pd.DataFrame(
        {"source": "gmt", "set": "planted", "feature": [*cohort.markers[::2], "absent"]}
    )
    sets = pd.concat([random_sets(cohort), planted])
    table, markers = enrichment(X, y, sets)
    assert table.loc[0, "set"] == "planted"
    assert table.loc[0, ["rank_q", "over_representation_q"]].max() < 0.05
    is_hit = (markers["q_value"] < 0.05) | markers["stable"]
    for row in table.itertuples():
        inside = markers.index.isin(sets.loc[sets["set"] == row.set, "feature"])
        expected = stats.fisher_exact(pd.crosstab(inside, is_hit), "greater").pvalue
        assert row.over_representation_p == pytest.approx(expected)


def test_shuffled_labels_give_no_pathway():
    cohort, X, y = two_groups(1, 21, 60, 120)
    rng, sets = np.random.default_rng(0), random_sets(cohort)
    tables = [enrichment(X, rng.permutation(y), sets)[0] for _ in range(40)]
    assert sum(table.filter(like="_q").min(axis=None) < 0.05 for table in tables) <= 4


def test_rank_test_agrees_with_a_literal_permutation_test():
    _, X, y = two_groups(2, effect=0.4, missing=0)
    logs, members = np.log(X.to_numpy()), np.arange(40) // 8 == np.arange(5)[:, None]
    contrast, rng = plan_contrast(TwoGroups(y)), np.random.default_rng(0)

    def scores(labels):
        t = stats.ttest_ind(logs[labels], logs[~labels]).statistic
        return members @ -np.log(stats.rankdata(-abs(t)))

    expected = np.mean([scores(rng.permutation(y)) >= scores(y) for _ in range(1500)], axis=0)
    found = rank_test(
        sparse.csr_array(1.0 * members), unit_columns(contrast.residuals(logs)), contrast, rng
    )
    np.testing.assert_allclose(found, expected, atol=0.05)


def test_class_purity_against_an_exact_chance():
    classes = pd.Series(["lipid"] * 5 + ["sugar"] * 5 + [""], list("abcdefghijk"))
    members = pd.DataFrame({"module": "M1", "feature": list("abck")})
    row = class_purity(members, classes, 0).loc["M1"]
    assert (row["main_class"], row["class_share"]) == ("lipid", 1)
    assert row["class_p"] == pytest.approx(2 * 10 / 120, abs=0.03)


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    """A local server, and a function that lays pathways out on it as the publishers do."""
    root = tmp_path / "server"
    monkeypatch.setenv("OMISIG_CACHE", str(tmp_path / "cache"))

    def publish(genes, chebi, wikipathways):
        files = {
            "ContentService/data/database/version": b"78",
            "download/current/ChEBI2Reactome_All_Levels.txt": chebi,
            "current/gmt/wikipathways-20240110-gmt-Homo_sapiens.gmt": wikipathways,
            "current/gmt/wikipathways-20240110-gmt-Mus_musculus.gmt": b"",
        }
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)
        with zipfile.ZipFile(root / "download/current/ReactomePathways.gmt.zip", "w") as archive:
            archive.writestr("ReactomePathways.gmt", genes)
        return omisig("pathways", "download", "--address", f"http://127.0.0.1:{server.server_port}")

    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=root)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield publish
        server.shutdown()


def test_downloaded_pathways_are_used_with_their_release(publisher, tmp_path, capsys):
    cohort = two_groups(effect=2, features=120)[0]
    genes = "\t".join(["Planted", "R-HSA-1", *cohort.markers]).encode()
    chebi = (
        b"1\tR-HSA-2\turl\tHuman\tTAS\tHomo sapiens\n1\tR-MMU-2\turl\tMouse\tIEA\tMus musculus\n"
    )
    assert publisher(genes, chebi, b"A%WikiPathways_20240110%WP1%Homo sapiens\turl\t1\n") == 0
    assert "reactome release 78, licence CC0 1.0" in capsys.readouterr().out
    cached = tmp_path / "cache" / "pathways"
    assert (cached / "reactome_chebi.gmt").read_text() == "Human\tR-HSA-2\tCHEBI:1"
    assert publisher(b"<html>Moved</html>", chebi, b"") == 2
    summary, tables = run_study(tmp_path, cohort, "--pathways", "reactome")
    assert summary["databases"]["reactome"]["release"] == "78"
    assert tables["enrichment"].loc[0, "set"] == "Planted (R-HSA-1)"
    assert len(tables["identifier_problems"].query("problem == 'not in any pathway'")) == 104


def test_real_releases_download(publisher, shared, tmp_path):
    folder = shared / "pathways"
    chebi = gzip.decompress((folder / "ChEBI2Reactome_All_Levels.txt.gz").read_bytes())
    genes, wiki = (
        (folder / f"{name}_genes.gmt").read_bytes() for name in ("reactome", "wikipathways")
    )
    assert publisher(genes, chebi, wiki) == 0
    cached = tmp_path / "cache" / "pathways"
    ours, theirs = (read_gmt(place / "reactome_chebi.gmt") for place in (cached, folder))
    assert set(ours.itertuples(index=False)) == set(theirs.itertuples(index=False))
    assert json.loads((cached / "wikipathways.json").read_text())["release"] == "20240110"


def test_common_metabolites_meet_reactomes_charged_forms(shared):
    members = read_gmt(shared / "pathways" / "reactome_chebi.gmt")
    annotations = pd.DataFrame(
        {
            "HMDB": ["", "HMDB00123", "", "", ""],
            "KEGG": ["", "", "C00037", "", ""],
            "ChEBI": ["", "", "", "15428", "57305"],
        },
        ["Glycine", "b", "c", "d", "e"],
    )
    found = (
        matched_sets("Reactome", members, identify(annotations).keys)
        .groupby("feature")["set"]
        .agg(frozenset)
    )
    assert len(found) == 5
    assert found.nunique() == 1


def test_the_common_metabolites_share_no_id():
    keys = _common_metabolites().drop_duplicates()
    assert keys["key"].is_unique
    assert set(keys["kind"]) == {"name", "hmdb", "kegg", "chebi"}


def test_a_failed_download_is_retried_and_named_and_the_next_goes_on(
    publisher, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr("time.sleep", lambda _: None)
    serve, failures = http.server.SimpleHTTPRequestHandler.do_GET, ["version"]

    def unreliable(handler):
        if "ChEBI" in handler.path or (failures and failures.pop()):
            return handler.send_error(503)
        return serve(handler)

    monkeypatch.setattr(http.server.SimpleHTTPRequestHandler, "do_GET", unreliable)
    assert (
        publisher(b"A\tR-HSA-1\tX", b"", b"A%WikiPathways_20240110%WP1%Homo sapiens\turl\t1\n") == 2
    )
    printed = capsys.readouterr()
    assert "ChEBI2Reactome_All_Levels.txt (503 Service Unavailable)" in printed.err
    assert "wikipathways release 20240110" in printed.out
