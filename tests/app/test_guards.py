"""Who gets in, and what their files and names can do."""

import io

import pytest
from cohorts import omisig, two_groups, write_study

from omisig.app.server import create_app
from omisig.app.workspace import Workspace, new_folder

HERE = "http://127.0.0.1:8000"


@pytest.fixture
def site(tmp_path):
    (folder := tmp_path / "workspace").mkdir()
    new_folder(folder, "s")
    site = create_app(Workspace(folder), 8000, "secret")
    site.config["SERVER_NAME"] = "127.0.0.1:8000"
    return site


@pytest.fixture
def client(site):
    client = site.test_client()
    assert client.get("/?token=secret").headers["Location"] == "/"
    return client


def test_every_address_needs_the_token(site):
    values = {"name": "s", "batch": "b", "path": "report.html", "filename": "app.js"}
    for rule in site.url_map.iter_rules():
        address = rule.build({name: values[name] for name in rule.arguments})[1]
        for method in rule.methods:
            for query in "", "?token=wrong", "?token=%C3%A9":
                assert site.test_client().open(address + query, method=method).status_code == 403


def test_a_browser_without_the_token_is_refused(app, tab):
    assert tab.goto(app.root).status == 403
    assert tab.goto(app.address).status == 200
    assert app.token not in tab.url
    assert app.root.startswith("http://127.0.0.1:")


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example:8000"},
        {"Origin": "http://127.0.0.1:9000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_cannot_use_the_cookie(client, headers):
    assert client.post("/new", headers={"Origin": HERE}).status_code == 303
    assert client.post("/new", headers=headers).status_code == 403


@pytest.mark.parametrize("name", ["../../x.csv", "..\\..\\x.csv", "/x.csv", "C:\\x.csv", ".x.csv"])
def test_an_upload_stays_in_its_study(client, tmp_path, name):
    assert (
        client.put("/studies/s/upload", query_string={"name": name}, data=b"1").status_code == 204
    )
    assert list(tmp_path.rglob("*x.csv")) == [tmp_path / "workspace" / "s" / "input" / "x.csv"]


def test_no_entry_or_address_reaches_a_file_outside(client, tmp_path):
    write_study(tmp_path, two_groups()[0])
    outside = {"file:../../features.csv": ["tables"], "tables": [str(tmp_path / "features.csv")]}
    client.post("/studies/s/entries", json=outside)
    assert "45 samples" not in client.get("/studies/s/data").text
    assert client.get("/studies/s/files/../../features.csv").status_code == 404
    client.delete("/studies/s/upload", query_string={"name": "../../features.csv"})
    client.post("/studies/s/rename", data={"name": "../moved"})
    assert (tmp_path / "features.csv").exists()
    assert not (tmp_path / "moved").exists()


def test_users_text_stays_text(client):
    cohort, attack = two_groups()[0], "<img src=x>'\""
    table = cohort.values.add_prefix(attack).assign(group=[attack, "b", "c"] * 15)
    client.put("/studies/s/upload?name=t.csv", data=table.to_csv())
    client.put("/studies/s/upload?name=report.html", data=attack)
    client.get("/studies/s/data")
    client.post(
        "/studies/s/entries",
        json={"kind": ["two groups"], "group": ["group"], "file:input/report.html": ["beside"]},
    )
    for page in "data", "question":
        text = client.get(f"/studies/s/{page}").text
        assert "&lt;img src=x&gt;" in text
        assert "<img" not in text
    with client.get("/studies/s/files/input/report.html") as response:
        assert response.headers["Content-Disposition"].startswith("attachment")


def test_an_upload_over_the_limit_leaves_nothing(site, client, tmp_path):
    site.config["MAX_CONTENT_LENGTH"] = 10
    assert client.put("/studies/s/upload?name=t.csv", data=io.BytesIO(bytes(11))).status_code == 413
    assert not list((tmp_path / "workspace" / "s" / "input").iterdir())


def test_a_workspace_has_one_app(app, capsys):
    assert omisig("app", "--workspace", app.workspace, "--no-browser") == 2
    assert "already open" in capsys.readouterr().err
