import json

import numpy as np
import pandas as pd
import pytest
from cohorts import QUICK, omisig, read_results

from omisig import (
    InputError,
    SignatureClassifier,
    SparseCoding,
    SparseCodingImputer,
    evaluate,
    load_model,
    read_cohort,
    save_model,
    simulate_blocks,
)
from omisig.core.auc import roc_auc

FAST = {"permutations": 0, "repeats": 1, "folds": 5}


def hide(tables, share, seed):
    """That share of the subjects lack one block."""
    rng, size = np.random.default_rng(seed), len(next(iter(tables.values())))
    lacks = np.where(rng.random(size) < share, rng.integers(len(tables), size=size), -1)
    return {name: table[lacks != number] for number, (name, table) in enumerate(tables.items())}


def false_links(codes, truth):
    """Pairs of features from different blocks and different true modules that share a module."""
    first, member = truth.index.str.startswith("block1"), 1.0 * (codes != 0)
    linked = member[:, first].T @ member[:, ~first] > 0
    return (linked & (truth[first].to_numpy()[:, None] != truth[~first].to_numpy())).sum()


@pytest.mark.parametrize("widths", [(60, 240), (24, 1500)])
@pytest.mark.parametrize("seed", range(3))
def test_shared_and_specific_modules_are_recovered(widths, seed):
    data = simulate_blocks(widths=widths, random_state=seed)
    tables = hide(data.tables, 0.3, seed)
    joined = pd.concat(tables.values(), axis=1).sort_index()
    coder = SparseCoding(9, random_state=seed).fit(tables)
    found = pd.DataFrame(coder.transform(data.tables), joined.index)
    likeness = abs(np.corrcoef(data.factors.T, found.T)[:9, 9:])
    assert likeness.max(axis=1).min() > 0.85
    assert coder.module_blocks_[likeness.argmax(axis=1)].tolist() == [-1] * 3 + [0] * 3 + [1] * 3


def test_there_are_fewer_false_links_than_with_concatenation():
    links = []
    for seed in range(5):
        data = simulate_blocks(80, n_specific=6, noise=1, random_state=seed)
        tables = hide(data.tables, 0.3, seed)
        joined = pd.concat(tables.values(), axis=1)
        fits = [
            SparseCoding(15, random_state=seed).fit(X)
            for X in (tables, joined, joined.fillna(joined.mean()))
        ]
        links.append([false_links(fit.codes_, data.modules) for fit in fits])
    ours, masked, imputed = np.sum(links, axis=0)
    assert ours < 0.7 * min(masked, imputed)


def test_unrelated_blocks_share_no_module():
    tables = hide(simulate_blocks(n_shared=0, random_state=0).tables, 0.3, 0)
    assert (SparseCoding(20, random_state=0).fit(tables).module_blocks_ >= 0).all()


def lacking_by_group(seed):
    data = simulate_blocks(random_state=seed)
    has = np.random.default_rng(seed).random(120) < np.where(data.is_case, 0.3, 0.9)
    return data.tables | {"block2": data.tables["block2"][has]}, data.is_case


def test_the_absence_of_a_block_is_no_signal():
    cohorts = [lacking_by_group(seed) for seed in range(12)]
    assert np.mean([evaluate(X, y, **FAST).auc for X, y in cohorts]) == pytest.approx(0.5, abs=0.05)
    X, y = cohorts[0]
    assert evaluate(pd.concat(X.values(), axis=1), y, **FAST).auc > 0.7


def test_probabilities_stay_calibrated_whichever_blocks_a_subject_has():
    found = {"block1": [], "block2": [], "both": []}
    for seed in range(6):
        data = simulate_blocks(750, effect=1.3, random_state=seed)
        training = hide({name: table[:150] for name, table in data.tables.items()}, 0.3, seed)
        model = SignatureClassifier(random_state=0).fit(training, data.is_case[:150])
        for given, results in found.items():
            new = {
                name: table[150:] for name, table in data.tables.items() if given in (name, "both")
            }
            results.append(np.column_stack([model.predict_proba(new)[:, 1], data.is_case[150:]]))
    aucs = {}
    for given, results in found.items():
        rows = np.vstack(results)
        aucs[given] = roc_auc(rows[:, 1] == 1, rows[:, 0])
        for part in np.array_split(rows[rows[:, 0].argsort()], 4):
            assert part[:, 0].mean() == pytest.approx(part[:, 1].mean(), abs=0.08)
    assert aucs["both"] > max(aucs["block1"], aucs["block2"]) + 0.03


@pytest.mark.parametrize("model", ["consensus", "sparse"])
def test_a_subject_scores_the_same_alone_and_after_saving(model, tmp_path):
    data = simulate_blocks(effect=1, random_state=0)
    tables = hide(data.tables, 0.3, 0)
    fitted = SignatureClassifier(model, random_state=0).fit(tables, data.is_case)
    everyone = pd.concat(tables, axis=1).sort_index()
    save_model(fitted, tmp_path / "model.omisig")
    together = load_model(tmp_path / "model.omisig").predict_proba(everyone)
    for row, subject in list(enumerate(everyone.index))[:15]:
        own = {
            name: table.loc[[subject]] for name, table in tables.items() if subject in table.index
        }
        np.testing.assert_allclose(fitted.predict_proba(own)[0], together[row], atol=1e-12)


def test_python_names_what_is_wrong_with_blocks():
    data = simulate_blocks(random_state=0)
    tables, fit = hide(data.tables, 0.3, 0), SignatureClassifier().fit
    with pytest.raises(InputError, match="no sample in common"):
        fit(tables | {"block2": tables["block2"].rename(index=str.lower)}, data.is_case)
    with pytest.raises(InputError, match="No block has data for 'extra'"):
        fit(tables, pd.concat([data.is_case, pd.Series({"extra": True})]))
    with pytest.raises(InputError, match="must be a Series"):
        fit(tables, data.is_case.to_numpy())


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Raw intensities and logs, with one feature name in both, and cases that often lack the second."""
    folder, data = tmp_path_factory.mktemp("blocks"), simulate_blocks(effect=2, random_state=1)
    has = np.random.default_rng(0).random(120) < np.where(data.is_case, 0.5, 0.95)
    (2 ** data.tables["block1"]).rename(columns={"block1_01": "IL6"}).to_csv(
        folder / "omics_lipids.csv"
    )
    data.tables["block2"][has].rename(columns={"block2_001": "IL6"}).T.to_csv(
        folder / "omics_genes.csv"
    )
    data.is_case.rename("ill").to_csv(folder / "samples.csv")
    files = [
        folder / "omics_lipids.csv",
        folder / "omics_genes.csv",
        "--samples",
        folder / "samples.csv",
    ]
    labels = ["--group", "ill", "--case", "True", "--control", "False"]
    assert omisig("run", *files, *labels, *QUICK, "--out", folder / "out") == 0
    return folder, has


def test_a_run_reports_on_its_blocks(study):
    summary, tables = read_results(study[0] / "out")
    assert (summary["cases"], summary["features"], summary["scale"]) == (40, 300, "raw, none")
    assert "differ in having the block genes" in " ".join(summary["warnings"])
    assert {"lipids:IL6", "genes:IL6"} <= set(tables["markers"]["feature"])
    assert tables["block_patterns"]["blocks"].tolist() == ["lipids + genes", "lipids"]
    blocks = tables["blocks"].set_index("block")
    assert blocks.loc["genes", ["cases", "controls"]].sum() == study[1].sum()
    assert blocks.loc["lipids", "together"] == pytest.approx(summary["auc"])
    assert len(tables["spanning_modules"]) >= 3


def test_predict_takes_any_of_the_tables_in_any_order(study, tmp_path):
    def predict(*names, model="model.omisig"):
        files = [study[0] / f"omics_{name}.csv" for name in names]
        assert omisig("predict", study[0] / "out" / model, *files, "--out", tmp_path / "p.csv") == 0
        return pd.read_csv(tmp_path / "p.csv", index_col="sample_id")["probability"].sort_index()

    both, lipids, has = predict("genes", "lipids"), predict("lipids"), study[1]
    np.testing.assert_allclose(both[~has], lipids[~has])
    assert (both[has] != lipids[has]).all()
    assert predict("lipids", "genes", model="panel.omisig").notna().sum() >= has.sum()
    cohort = read_cohort([study[0] / "omics_lipids.csv", study[0] / "omics_genes.csv"])
    model = load_model(study[0] / "out" / "model.omisig")
    np.testing.assert_allclose(model.predict_proba(cohort.values)[:, 1], both)


def test_inspect_shows_each_block(study, capsys):
    assert omisig("inspect", *sorted(study[0].glob("omics_*")), "--json") == 0
    blocks = json.loads(capsys.readouterr().out)["blocks"]
    assert {name: found["features"] for name, found in blocks.items()} == {
        "genes": 240,
        "lipids": 60,
    }


@pytest.mark.parametrize("n_modules", [11, 16])
def test_a_hidden_block_is_rebuilt_nearly_as_well_as_from_the_true_factors(n_modules):
    """Spare modules split the shared ones by block, which must not cut the blocks apart."""
    blocks = simulate_blocks(200, (150, 200), 5, random_state=5)
    whole = pd.concat(blocks.tables, axis=1)
    hidden = np.zeros(whole.shape, bool)
    hidden[:60, :150] = hidden[60:120, 150:] = True
    truth = whole.to_numpy()
    shared = np.column_stack([np.ones(200), blocks.factors[:, :5]])
    best = shared @ np.linalg.lstsq(shared, truth)[0]
    rebuilt = SparseCodingImputer(n_modules, random_state=0).fit_transform(whole.mask(hidden))
    assert ((rebuilt - truth)[hidden] ** 2).mean() < 1.12 * ((best - truth)[hidden] ** 2).mean()
