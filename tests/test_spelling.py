import numpy as np
import pandas as pd
import pytest
from cohorts import two_groups

from omisig import InputError, SignatureClassifier, evaluate, read_cohort, signature_of
from omisig.dataset.columns import unit_numbers
from omisig.pathways.sets import read_gmt
from omisig.spelling import respelled


@pytest.mark.parametrize(
    ("names", "known", "expected"),
    [
        (["ALA", "urea μM"], ["Ala", "urea µM"], ["Ala", "urea µM"]),
        (["X5..AMP", "PC.aa.C34.1"], ["PC aa C34:1", "5'-AMP"], ["5'-AMP", "PC aa C34:1"]),
        (["12-A", ".2way"], ["X12.A", "X.2way"], ["X12.A", "X.2way"]),
        (["CO", "co"], ["CO", "Co"], ["CO", "Co"]),
        (["co"], ["CO", "Co"], ["co"]),
        (["ALA", "ala"], ["Ala"], ["ALA", "ala"]),
        (["(-)-catechin"], ["(+)-catechin"], ["(-)-catechin"]),
        (["7"], ["007"], ["7"]),
    ],
)
def test_names_pair_up_only_one_to_one(names, known, expected):
    assert respelled(names, known) == expected


@pytest.mark.parametrize("as_blocks", [False, True])
def test_a_model_takes_other_spellings_of_its_features(as_blocks):
    _, X, y = two_groups()

    def given(table):
        return {"a": table.iloc[:, :20], "b": table.iloc[:, 20:]} if as_blocks else table

    model = SignatureClassifier(random_state=0).fit(given(X), y)
    np.testing.assert_array_equal(
        model.predict_proba(given(X.rename(columns=str.upper))), model.predict_proba(given(X))
    )


def test_categories_are_the_same_as_numbers_and_as_text():
    _, X, y = two_groups()
    batch = np.resize(["1", "2", "µ"], len(X))
    model = SignatureClassifier(adjust=["batch"], random_state=0).fit(X.assign(batch=batch), y)
    retyped = X.assign(batch=np.resize(["1.0", "2.0", "μ"], len(X)))
    np.testing.assert_array_equal(
        model.predict_proba(retyped), model.predict_proba(X.assign(batch=batch))
    )


def test_blocks_share_samples_and_columns_in_any_letter_case(tmp_path):
    (tmp_path / "a.csv").write_text("sample_id,group,a\nS1,x,1\nS2,y,2\n")
    (tmp_path / "b.csv").write_text("sample_id,Group,b\nS1,x,3\ns2,y,4\nS3,y,5\n")
    cohort = read_cohort([tmp_path / "a.csv", tmp_path / "b.csv"])
    assert cohort.values["b", "b"].to_dict() == {"S1": 3, "S2": 4, "S3": 5}
    assert cohort.samples.to_dict("list") == {"group": ["x", "y", "y"]}


@pytest.mark.parametrize(
    ("subjects", "count"),
    [("p p NA NA", 2), ("p p NA NA NA", 4), ("NA NA", 2), ("p P  ", 3)],
)
def test_an_unknown_subject_is_nobody(subjects, count):
    samples = pd.DataFrame({"who": subjects.split(" ")}).rename(str)
    assert len(set(unit_numbers(samples["who"]))) == count


@pytest.mark.parametrize("labels", [("ill", "well"), ("AD", "CN"), ("MDD", "HC"), (1, 2)])
def test_the_case_is_never_guessed(labels):
    cohort, X, y = two_groups(effect=1)
    named, X = np.where(y, *labels), X.assign(days=cohort.samples["storage_days"])
    recipe = {"model": "ridge", "adjust": ["days"], "adjust_on": "controls", "random_state": 0}
    for call in evaluate, signature_of, lambda X, y, **more: SignatureClassifier(**more).fit(X, y):
        with pytest.raises(InputError, match="case="):
            call(X, named, **recipe)
    quick = recipe | {"folds": 3, "repeats": 1, "permutations": 0}
    found, expected = evaluate(X, named, case=labels[0], **quick), evaluate(X, y, **quick)
    np.testing.assert_array_equal(found.probabilities, expected.probabilities)
    model, plain = SignatureClassifier(**recipe, case=labels[0]), SignatureClassifier(**recipe)
    column = model.fit(X, named).classes_.tolist().index(labels[0])
    np.testing.assert_allclose(
        model.predict_proba(X)[:, column], plain.fit(X, y).predict_proba(X)[:, 1]
    )
    np.testing.assert_array_equal(model.predict(X) == labels[0], plain.predict(X))


def test_pathways_saved_by_a_spreadsheet(tmp_path):
    (tmp_path / "plain.gmt").write_text("a, b\tna\t1,5-AG\turea\n")
    (tmp_path / "quoted.gmt").write_text('"a, b"\tna\t"1,5-AG"\turea\t\t\n')
    assert read_gmt(tmp_path / "quoted.gmt").equals(read_gmt(tmp_path / "plain.gmt"))


def test_markers_point_from_the_controls_to_the_cases():
    _, X, y = two_groups(effect=1)
    named = signature_of(X.to_numpy(), np.where(y, "case", "control"), case="case").markers
    np.testing.assert_array_equal(named["effect_size"], signature_of(X, y).markers["effect_size"])


@pytest.mark.parametrize("call", [evaluate, signature_of, SignatureClassifier().fit])
def test_labels_in_another_order_than_the_table_are_refused(call):
    _, X, y = two_groups()
    with pytest.raises(InputError, match="another order"):
        call(X, pd.Series(y, X.index)[::-1])
