import json
import zipfile

import numpy as np
import pytest
from cohorts import two_groups
from sklearn.linear_model import LogisticRegression

import omisig
from omisig.operations.answers import Calibration
from omisig.operations.modules import AverageModules
from omisig.storage.model_tree import decode


@pytest.fixture
def saved(tmp_path):
    _, X, y = two_groups()
    path = tmp_path / "model.omisig"
    omisig.save_model(omisig.SignatureClassifier("efsf", n_members=2).fit(X, y), path)
    return path


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        document, arrays = json.loads(archive.read("model.json")), archive.read("arrays.npz")
    change(document)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model.json", json.dumps(document))
        archive.writestr("arrays.npz", arrays)


@pytest.mark.parametrize(
    "change", [{"kind": "pathlib.Path"}, {"kind": "linear"}, {"slope": "2"}, {"extra": 1}]
)
def test_only_the_specified_kinds_fields_and_types_are_read(change):
    tree = {"kind": "calibration", "prevalence": 0.5, "slope": 2.0, "cut": 0.0}
    assert decode(tree, Calibration, {}).slope == 2
    with pytest.raises((KeyError, TypeError, ValueError)):
        decode(tree | change, Calibration, {})


def test_a_model_that_would_score_otherwise_is_refused(saved, monkeypatch):
    real = Calibration.__call__
    monkeypatch.setattr(Calibration, "__call__", lambda self, scores: real(self, 1.2 * scores))
    with pytest.raises(omisig.InputError, match="answers that it gave"):
        omisig.load_model(saved)


def test_a_saved_model_ignores_todays_constants(tmp_path, monkeypatch):
    _, X, y = two_groups()
    omisig.save_model(model := omisig.SignatureClassifier(random_state=0).fit(X, y), tmp_path / "m")
    expected = model.predict_proba(X)
    monkeypatch.setattr("omisig.learners.committee._WINSORISE_AT", 0.5)
    assert not np.allclose(model.fit(X, y).predict_proba(X), expected)
    np.testing.assert_array_equal(omisig.load_model(tmp_path / "m").predict_proba(X), expected)


def test_a_newer_format_asks_for_an_upgrade(saved):
    rewrite(saved, lambda document: document.update(format_version=99, omisig="9.0"))
    with pytest.raises(omisig.InputError, match=r"omisig 9\.0\. Upgrade"):
        omisig.load_model(saved)


def test_a_truncated_file_is_refused(saved):
    saved.write_bytes(saved.read_bytes()[:500])
    with pytest.raises(omisig.InputError, match="damaged"):
        omisig.load_model(saved)


def test_a_foreign_member_is_not_saved(tmp_path):
    _, X, y = two_groups()
    model = omisig.SignatureClassifier("efsf", member=LogisticRegression(), n_members=2).fit(X, y)
    with pytest.raises(omisig.InputError, match="member of your own"):
        omisig.save_model(model, tmp_path / "model.omisig")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("field", ["roots", "feature", "jump"])
@pytest.mark.parametrize("index", [-1, 10**6])
def test_a_damaged_forest_is_an_error_and_not_a_stray_read(saved, field, index):
    model = omisig.load_model(saved)
    forests = model.predictor_.scorer.members
    damaged = getattr(forests, field).astype(int)
    damaged.flat[0] = index
    object.__setattr__(forests, field, damaged)
    with pytest.raises(IndexError, match="does not fit"):
        model.predict(two_groups()[1])


def test_a_forged_index_is_an_error_and_not_a_stray_access(saved):
    model = omisig.load_model(saved)
    modules = model.predictor_.first(AverageModules)
    object.__setattr__(modules, "mean", modules.mean[:1])
    with pytest.raises(IndexError):
        model.predict(two_groups()[1])


def test_a_file_that_unpacks_to_far_more_is_refused_unread(tmp_path):
    with zipfile.ZipFile(
        path := tmp_path / "m.omisig", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        archive.writestr("model.json", b" " * 120_000_000)
    with pytest.raises(omisig.InputError, match="unpacks to"):
        omisig.load_model(path)


def places(tree):
    """Every container and key in a JSON tree."""
    for key in tree if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


@pytest.mark.parametrize("model", ["consensus", "efsf", "sparse", "panel"])
def test_any_damage_gives_a_message_or_the_same_answers(model, tmp_path):
    _, X, y = two_groups(features=20)
    fitted, path = (
        omisig.SignatureClassifier(model, n_members=2, n_trees=2).fit(X, y),
        tmp_path / "m",
    )
    omisig.save_model(fitted, path)
    whole, rng, refused = path.read_bytes(), np.random.default_rng(0), 0

    def edit(document):
        everywhere = list(places(document))
        holder, key = everywhere[rng.integers(len(everywhere))]
        junk = [None, -1, 1e300, "x", [], {}, {"array": "a0"}, 10**12]
        if rng.random() < 0.3:
            del holder[key]
        else:
            holder[key] = junk[rng.integers(len(junk))]

    for turn in range(120):
        damaged = bytearray(whole)
        if turn % 3 == 0:
            damaged[rng.integers(-400, 100)] ^= 1 << rng.integers(8)
        path.write_bytes(damaged)
        if turn % 3:
            rewrite(path, edit)
        try:
            np.testing.assert_array_equal(
                omisig.load_model(path).predict_proba(X), fitted.predict_proba(X)
            )
        except omisig.InputError:
            refused += 1
    assert refused > 60
