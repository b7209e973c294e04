import json
import zipfile

import pytest
from cohorts import two_groups
from sklearn.linear_model import LogisticRegression

import omisig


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


def test_a_file_can_name_only_omisigs_classes(saved):
    rewrite(saved, lambda document: document["model"].update({"class": "pathlib.Path"}))
    with pytest.raises(omisig.InputError, match="damaged"):
        omisig.load_model(saved)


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
    with pytest.raises(omisig.InputError, match="LogisticRegression"):
        omisig.save_model(model, tmp_path / "model.omisig")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("field", ["roots", "feature", "jump"])
@pytest.mark.parametrize("index", [-1, 10**6])
def test_a_damaged_forest_is_an_error_and_not_a_stray_read(saved, field, index):
    model = omisig.load_model(saved)
    forests = model.pipeline_.learner.members_
    damaged = getattr(forests, field).astype(int)
    damaged.flat[0] = index
    setattr(forests, field, damaged)
    with pytest.raises(IndexError, match="does not fit"):
        model.predict(two_groups()[1])


def test_a_forged_index_is_an_error_and_not_a_stray_write(saved):
    model = omisig.load_model(saved)
    model.pipeline_.modules.n_modules_ = 1
    with pytest.raises(IndexError):
        model.predict(two_groups()[1])
