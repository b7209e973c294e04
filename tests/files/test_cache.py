from omisig.files.cache import cached_text


def test_a_text_is_made_once(tmp_path, monkeypatch):
    monkeypatch.setenv("OMISIG_CACHE", str(tmp_path / "new"))
    texts = iter(["α\r\n", "other"])
    assert [cached_text("a.js", texts.__next__) for _ in range(2)] == ["α\r\n"] * 2
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["a.js"]


def test_a_folder_that_cannot_be_written_only_costs_time(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("OMISIG_CACHE", str(tmp_path / "file" / "cache"))
    texts = iter(["one", "two"])
    assert [cached_text("a.js", texts.__next__) for _ in range(2)] == ["one", "two"]
