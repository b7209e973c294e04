import csv
import os
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import networkx
import openpyxl
import pytest
from cohorts import omisig, run_study, two_groups
from playwright.sync_api import sync_playwright

from omisig import load_results

HOSTILE = [
    "</script><script>document.title='run'</script>",
    "=1+1",
    "α-ketoglutarate",
    "{=2+2}",
    "@a.b[0]'\"",
]
CASE = "<b>ill</b>"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A run with every section, whose strongest markers have awkward names."""
    cohort, _, y = two_groups(effect=2, missing=0.05)
    names = dict(zip(cohort.markers, HOSTILE, strict=False))
    cohort.samples["site"] = ["=north", "south", "east"] * 15
    cohort.samples.loc[y, "group"] = [CASE] * 14 + ["depressed"]
    cohort = replace(cohort, values=cohort.values.rename(columns=names))
    folder = tmp_path_factory.mktemp("report")
    cohort.annotations.rename(index=names)[["class"]].to_csv(folder / "classes.csv")
    options = [
        "--case",
        CASE,
        "--site",
        "site",
        "--adjust",
        "storage_days",
        "--annotations",
        folder / "classes.csv",
    ]
    run_study(
        folder, cohort, *options, "--contrast", "subtype: control vs melancholic", permutations=19
    )
    return folder / "out"


def test_the_page_works_offline_in_a_browser(folder):
    chromium = shutil.which("chromium")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=quiet).new_page()
        problems, requests, address = [], [], (folder / "report.html").as_uri()
        page.on(
            "console", lambda message: message.type == "error" and problems.append(message.text)
        )
        page.on("pageerror", problems.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        for name in load_results(folder).chart_names:
            page.locator(f"[data-chart={name}] .role-mark > *").first.wait_for(state="attached")
        table = page.locator(".table", has_text="Share of halves")
        assert set(HOSTILE) <= {text.strip() for text in table.locator("td").all_text_contents()}
        table.get_by_role("button", name="Effect size").click()
        effects = [float(text) for text in table.locator("td:nth-child(4)").all_text_contents()]
        assert effects == sorted(effects)
        table.locator("input").fill("KETOGLUT")
        assert table.locator("tbody tr:visible").count() == 1
        network = page.locator("[data-chart=network]")
        assert set(HOSTILE[1:]) <= set(network.locator("text").all_text_contents())
        faded = network.locator("path[opacity='0.04']")
        assert faded.count() == 0
        network.locator(".role-mark.mark-symbol > path").first.hover()
        faded.first.wait_for(state="attached")
        assert CASE in page.title()
        assert (problems, requests) == ([], [address])


def test_text_stays_text_in_every_export(folder):
    workbook = openpyxl.load_workbook(folder / "tables.xlsx")
    assert not any(cell.data_type == "f" for sheet in workbook for row in sheet for cell in row)
    assert set(HOSTILE) <= {row[0] for row in workbook["markers"].values}
    for path in folder.rglob("*.csv"):
        with path.open(encoding="utf-8") as file:
            assert not [
                cell for row in csv.reader(file) for cell in row if cell[:1] in tuple("=+@")
            ]
    assert set(HOSTILE) <= set(networkx.read_graphml(folder / "network.graphml"))


def test_every_chart_is_a_figure_and_every_table_a_sheet(folder):
    results = load_results(folder)
    assert len(results.chart_names) == 20
    for name in results.chart_names:
        assert len(list(ElementTree.parse(folder / "figures" / f"{name}.svg").iter())) > 20
        assert (folder / "figures" / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    assert openpyxl.load_workbook(folder / "tables.xlsx").sheetnames == list(results.tables)


def test_the_page_is_rebuilt_from_saved_results(folder, tmp_path):
    shutil.copy(folder / "results.zip", tmp_path)
    assert omisig("report", tmp_path) == 0
    pages = [(place / "report.html").read_text(encoding="utf-8") for place in (folder, tmp_path)]
    assert len({page.split('id="charts"')[0] for page in pages}) == 1
    assert omisig("report", tmp_path / "figures") == 2


def test_the_words_follow_the_result_and_the_settings(folder, tmp_path):
    assert "There is a signal" in load_results(folder)._repr_html_()
    run_study(
        tmp_path, two_groups(effect=0)[0], "--model", "efsf", "--imputer", "em", permutations=19
    )
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    for words in (
        "The result is inconclusive",
        "No marker is stable",
        "expectation maximisation",
        "3-fold",
        "20 modules",
    ):
        assert words in page
