"""The app as a person uses it."""

import json
import time
import zipfile

import pandas as pd
import pytest
from cohorts import QUICK, two_groups, write_study
from cohorts import omisig as command
from playwright.sync_api import expect

import omisig


def settled(page):
    page.wait_for_function("() => document.body.ariaBusy !== 'true'")


def begin(page, app, name, *files):
    page.goto(app.address)
    page.get_by_label("Name of the study").fill(name)
    page.get_by_role("button", name="New study").click()
    drop(page, *files)


def drop(page, *files):
    page.wait_for_load_state()
    page.set_input_files("#files", files)
    expect(page.get_by_label(files[-1].name, exact=True)).to_be_visible()


def choose(page, label, value):
    page.get_by_label(label, exact=True).select_option(value)
    settled(page)


def tick(page, group, label):
    page.get_by_role("group", name=group).get_by_label(label).check()
    settled(page)


def ask_two_groups(page):
    page.get_by_role("link", name="Next: the question").click()
    tick(page, "What do you want", "Two groups")
    choose(page, "Column of groups", "group")
    assert page.locator("[name=case]:checked, [name=control]:checked").count() == 0
    tick(page, "Cases", "depressed")
    tick(page, "Controls", "control")


def run(page, permutations=0):
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    for label, value in ("Folds", 3), ("Repeats", 1), ("Permutations", permutations):
        page.get_by_label(label, exact=True).fill(str(value))
    page.get_by_role("button", name="Run", exact=True).click()


def state(page):
    return expect(page.locator("h1 .state"))


def saved(page, link, path):
    with page.expect_download() as saving:
        page.get_by_role("link", name=link, exact=True).click()
    saving.value.save_as(path)
    return path


@pytest.fixture
def files(tmp_path):
    write_study(tmp_path, two_groups(effect=2, missing=0)[0])
    return tmp_path / "samples.csv", tmp_path / "features.csv"


def test_from_raw_files_to_a_model_and_a_scored_patient(app, tab, files, tmp_path):
    begin(tab, app, "Mood <b>β</b>", *files)
    expect(tab.get_by_label("samples.csv", exact=True)).to_have_value("samples")
    expect(tab.locator(".counts")).to_contain_text("45 samples and 40 features")
    ask_two_groups(tab)
    tab.get_by_label("Balance for: storage_days").check()
    run(tab)
    expect(tab.locator(".verdict")).to_contain_text("There is a signal")
    model = omisig.load_model(saved(tab, "model.omisig", tmp_path / "model.omisig"))
    assert list(model.covariate_names) == ["storage_days"]
    panel = saved(tab, "panel.omisig", tmp_path / "panel.omisig")
    with zipfile.ZipFile(saved(tab, "Download all files", tmp_path / "all.zip")) as archive:
        assert {"report.html", "features.csv"} <= {
            name.rpartition("/")[2] for name in archive.namelist()
        }
    tab.get_by_role("link", name="Read the report").click()
    tab.locator("[data-chart=roc] svg.marks").wait_for()
    tab.go_back()

    tab.get_by_role("button", name="Type in one patient").click()
    tab.get_by_role("button", name="Score", exact=True).click()
    expect(tab.locator(".field .error")).to_contain_text("The model needs")
    cohort = two_groups(effect=2, missing=0)[0]
    patient = (1.05 * cohort.values).join(cohort.samples["storage_days"])[:1]
    names = omisig.load_model(panel).feature_names_in_
    for name in names:
        tab.get_by_label(name, exact=True).fill(str(patient[name].iloc[0]))
    tab.get_by_role("button", name="Score", exact=True).click()
    found = pd.read_csv(saved(tab, "Download predictions.csv", tmp_path / "p.csv"))
    assert found["probability"][0] == pytest.approx(
        omisig.load_model(panel).predict_proba(patient[names])[0, 1]
    )


def test_a_severity_score_is_modelled_and_validated(app, tab, tmp_path):
    made = omisig.simulate_outcomes(90, 20, random_state=0)
    for name, rows in ("old", slice(60)), ("new", slice(60, 90)):
        made.values[rows].to_csv(tmp_path / f"{name}.csv")
    made.samples.to_csv(sheet := tmp_path / "sheet.csv")
    begin(tab, app, "Severity", tmp_path / "old.csv")
    drop(tab, sheet)
    tab.get_by_role("link", name="Next: the question").click()
    tick(tab, "What do you want", "A number")
    choose(tab, "Column to predict", "severity")
    run(tab)
    expect(tab.locator(".verdict")).to_contain_text("R²")
    assert isinstance(
        omisig.load_model(saved(tab, "model.omisig", tmp_path / "m.omisig")),
        omisig.SignatureRegressor,
    )
    tab.get_by_role("button", name="Score new samples").click()
    drop(tab, tmp_path / "new.csv")
    drop(tab, sheet)
    tab.get_by_role("button", name="Score", exact=True).click()
    expect(tab.locator("h1")).to_have_text("30 samples scored")
    tab.get_by_role("link", name="Read the validation").click()
    tab.locator("[data-chart=observed] svg.marks").wait_for()


def test_a_misreading_is_corrected_by_clicking(app, tab, tmp_path):
    cohort = two_groups()[0]
    table = cohort.values.assign(zq=cohort.values.iloc[:, 0] * 1.5 + 7)
    table.join(cohort.samples["group"]).to_csv(tmp_path / "table.csv")
    begin(tab, app, "Misread", tmp_path / "table.csv")
    expect(tab.locator(".counts")).to_contain_text("41 features")
    tab.get_by_role("button", name="Make sample data: zq").click()
    expect(tab.locator(".counts")).to_contain_text("40 features")
    tab.get_by_role("button", name="Leave out").first.click()
    settled(tab)
    ask_two_groups(tab)
    run(tab)
    state(tab).to_have_text("finished")
    summary = json.loads((app.workspace / "Misread" / "summary.json").read_bytes())
    assert (summary["features"], summary["samples"]) == (40, 44)


def test_errors_stand_beside_their_field_and_nothing_is_lost(app, tab, files, tmp_path):
    (bad := tmp_path / "notes.csv").write_bytes(b"\0\1\2" * 50)
    begin(tab, app, "Errors", bad)
    expect(tab.locator(".file .error")).to_contain_text("notes.csv is not a text file")
    tab.get_by_role("button", name="Remove notes.csv").click()
    settled(tab)
    drop(tab, *files)
    ask_two_groups(tab)
    tab.get_by_text("Cross-validation and computing").click()
    tab.get_by_label("Seed").fill("7")
    tab.get_by_label("Folds").fill("1")
    tab.get_by_role("button", name="Run", exact=True).click()
    expect(tab.locator(".field:has([name=folds]) .error")).to_contain_text(
        "greater than or equal to 2"
    )
    tab.reload()
    tab.get_by_role("link", name="1 Data").click()
    tab.go_back()
    expect(tab.get_by_label("Seed")).to_have_value("7")
    expect(tab.locator("[name=case]:checked")).to_have_value("depressed")
    tick(tab, "Controls", "depressed")
    expect(tab.locator("fieldset .error")).to_contain_text("Cases")
    assert "--" not in tab.locator(".error").inner_text()


def test_a_run_is_cancelled_at_once_and_the_next_in_the_queue_starts(app, tab, files):
    begin(tab, app, "Long", *files)
    ask_two_groups(tab)
    run(tab, permutations=99_999)
    expect(tab.locator(".provisional")).to_contain_text("Provisional: AUC")
    other = tab.context.new_page()
    begin(other, app, "Short", *files)
    ask_two_groups(other)
    run(other)
    state(other).to_have_text("queued")
    tab.get_by_role("button", name="Cancel").click()
    state(tab).to_have_text("cancelled")
    other.close()
    tab.goto(f"{app.root}/studies/Short/")
    state(tab).to_have_text("finished")
    assert not (app.workspace / "Long" / "summary.json").exists()


def test_a_run_resumes_after_a_restart(app, tab, files, tmp_path):
    begin(tab, app, "Restart", *files)
    ask_two_groups(tab)
    run(tab, permutations=99)
    folder = app.workspace / "Restart"
    while len(list(folder.glob(".unfinished/*"))) < 4:
        time.sleep(0.01)
    tab.goto("about:blank")
    app.kill()
    assert not (folder / "summary.json").exists()
    app.start()
    tab.goto(app.address)
    tab.get_by_role("link", name="Restart").click()
    state(tab).to_have_text("finished")
    assert (
        command("run", "--config", folder / "input" / "study.toml", "--out", tmp_path / "again")
        == 0
    )
    assert (tmp_path / "again" / "predictions.csv").read_bytes() == (
        folder / "predictions.csv"
    ).read_bytes()


def test_two_tabs_keep_each_others_entries(app, tab, files):
    begin(tab, app, "Tabs", *files)
    ask_two_groups(tab)
    other = tab.context.new_page()
    other.goto(tab.url)
    other.get_by_label("In Table 1: storage_days").check()
    settled(other)
    choose(tab, "Batch", "none")
    expect(tab.get_by_label("In Table 1: storage_days")).to_be_checked()
    run(tab)
    state(tab).to_be_visible()
    other.get_by_label("Balance for: storage_days").check()
    expect(other.locator("#activity")).to_contain_text("Reload the page")
    state(tab).to_have_text("finished")


def test_a_folder_of_the_command_line_is_a_study(app, tab, tmp_path):
    study = write_study(tmp_path, two_groups(effect=2)[0])
    assert command("run", *study, *QUICK, "--out", app.workspace / "typed") == 0
    tab.goto(app.address)
    tab.get_by_role("link", name="typed").click()
    tab.get_by_role("button", name="Copy and change").click()
    expect(tab.locator("[name=case]:checked")).to_have_value("depressed")
    tab.get_by_text("The model", exact=True).click()
    choose(tab, "Model", "efsf")
    run(tab)
    state(tab).to_have_text("finished")
    tab.get_by_label("Name of the study").fill("ensemble")
    tab.get_by_role("button", name="Rename").click()
    assert (
        omisig.load_results(app.workspace / "ensemble").summary["settings"]["modules"] == "kmeans"
    )
    tab.get_by_role("link", name="All studies").click()
    for name in "typed", "ensemble":
        tab.get_by_label(f"Select {name}").check()
    tab.get_by_role("button", name="side by side").click()
    expect(tab.get_by_role("row", name="Model").first).to_contain_text("efsf")
    tab.get_by_role("link", name="typed").click()
    tab.get_by_role("button", name="Compare the papers' methods").click()
    expect(tab.locator(".verdict")).to_contain_text("combinations of methods")
    tab.goto(f"{app.root}/studies/typed/")
    tab.get_by_role("link", name="Delete").click()
    assert (app.workspace / "typed").exists()
    tab.get_by_role("button", name="Delete for good").click()
    expect(tab.locator("h1")).to_have_text("Your studies")
    assert not (app.workspace / "typed").exists()
    assert (tmp_path / "features.csv").exists()


def test_the_demo_is_ready_to_run_and_asks_nothing_of_the_network(app, tab):
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    tab.set_viewport_size({"width": 768, "height": 1000})
    tab.goto(app.address)
    tab.get_by_role("button", name="Try the demo").press("Enter")
    expect(tab.locator(".counts")).to_contain_text("228 features")
    assert tab.evaluate("document.documentElement.scrollWidth") == 768
    tab.get_by_role("link", name="Next: the question").press("Enter")
    expect(tab.get_by_label("Balance for: storage_days")).to_be_checked()
    assert tab.evaluate("document.documentElement.scrollWidth") == 768
    assert all(address.startswith(app.root) for address in requests)
