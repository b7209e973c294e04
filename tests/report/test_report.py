import csv
import io
import re
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import networkx
import numpy as np
import openpyxl
import pytest
from cohorts import omisig, run_study, two_groups
from playwright.sync_api import expect
from pypdf import PdfReader

from omisig import load_results

pytestmark = pytest.mark.draws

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


@pytest.fixture
def page(folder, tab):
    tab.goto((folder / "report.html").as_uri())
    tab.locator("#marker-table td button").first.wait_for()
    return tab


def test_the_page_works_offline_in_a_browser(folder, tab):
    requests, address = [], (folder / "report.html").as_uri()
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(address)
    for name in load_results(folder).chart_names:
        tab.locator(f"[data-chart={name}] .role-mark > *").first.wait_for(state="attached")
    table = tab.locator("#marker-table")
    expect(table.locator("td button")).to_have_count(40)
    assert set(HOSTILE) <= set(table.locator("td button").all_text_contents())
    table.get_by_text("Effect size").click()
    effects = [float(text) for text in table.locator("td:nth-child(4)").all_text_contents()]
    assert effects == sorted(effects)
    tab.get_by_text("The network of the leading markers").click()
    network = tab.locator("[data-chart=network]")
    assert set(HOSTILE) <= set(network.locator("text").all_text_contents())
    faded = network.locator("path[opacity='0.04']")
    assert faded.count() == 0
    network.locator(".role-mark.mark-symbol > path").first.hover()
    faded.first.wait_for(state="attached")
    assert CASE in tab.title()
    assert requests == [address]


def test_the_weakest_of_many_markers_is_found_and_plotted(tab, tmp_path):
    cohort = two_groups(features=700, missing=0)[0]
    markers = run_study(tmp_path, cohort, "--model", "ridge")[1]["markers"]
    weakest = markers["feature"].iloc[-1]
    tab.goto((tmp_path / "out" / "report.html").as_uri())
    table = tab.locator("#marker-table")
    expect(table.locator("td button")).to_have_text(markers["feature"][:500].tolist())
    table.get_by_placeholder("Search all 700 rows").fill(weakest.upper())
    table.get_by_role("button", name=weakest).click()
    points = tab.locator("#picked-marker .role-mark.mark-symbol > path")
    expect(points).to_have_count(45)
    labels = points.evaluate_all("points => points.map(one => one.ariaLabel)")
    drawn = sorted(float(re.search(r"value: ([\d.]+)", one)[1]) for one in labels)
    assert drawn == pytest.approx(sorted(np.log2(cohort.values[weakest])), abs=0.02)


def test_the_roc_names_its_cut_off_and_can_be_saved(page):
    roc = page.locator("[data-chart=roc]")
    roc.locator(".role-mark.mark-symbol > path").nth(60).hover(force=True)
    expect(page.locator("#vg-tooltip-element")).to_contain_text("Called a case above a probability")
    roc.locator("summary").click()
    with page.expect_download() as saving:
        roc.get_by_text("Save as SVG").click()
    assert "AUC" in saving.value.path().read_text(encoding="utf-8")


def test_every_link_leads_somewhere_and_contrasts_lead_back(folder, page):
    for target in page.locator("li a, p a, nav a").evaluate_all(
        "all => all.map(a => a.getAttribute('href'))"
    ):
        assert page.locator(target).count() if target[0] == "#" else (folder / target).exists()
    page.get_by_role("link", name="The report of control vs melancholic").click()
    expect(page.locator("h1")).to_have_text("control against melancholic")
    page.get_by_role("link", name="The first contrast").click()
    expect(page.locator("h1")).to_contain_text(CASE)


def test_a_printout_repeats_headings_and_has_the_searched_rows(tab, tmp_path):
    markers = run_study(tmp_path, two_groups(features=160)[0], "--model", "ridge")[1]["markers"]
    tab.goto((tmp_path / "out" / "report.html").as_uri())
    tab.locator("#marker-table td button").first.wait_for()

    def printed():
        tab.add_style_tag(content="main > :not(#marker-table) { display: none }")
        return [one.extract_text() for one in PdfReader(io.BytesIO(tab.pdf())).pages]

    pages, last = printed(), markers["feature"].iloc[-1]
    assert len(pages) > 1
    assert all("Fold change" in text for text in pages)
    assert last not in "".join(pages)
    tab.locator("#marker-table input").fill("e")
    assert last in "".join(printed())


def test_a_narrow_window_needs_no_scrolling_sideways(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.evaluate("document.querySelectorAll('main > details').forEach(one => one.open = true)")
    page.locator("[data-chart=network] svg.marks").wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator(".verdict dd").first.bounding_box()["width"] > 300


def test_figures_cut_no_name_and_the_page_uses_no_jargon(folder, page):
    for path in folder.glob("figures/*.svg"):
        assert "…" not in path.read_text(encoding="utf-8"), path.name
    page.evaluate("document.querySelectorAll('main > details').forEach(one => one.open = true)")
    assert not re.search(
        r"\b(cells?|efsf|Share of members|fixed before)\b", page.inner_text("main")
    )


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
    assert len(results.chart_names) == 22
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
