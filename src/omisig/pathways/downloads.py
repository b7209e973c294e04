"""`omisig pathways download`: the only code that uses the network, and only when asked."""

import json
import re
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pooch

from omisig.errors import InputError
from omisig.files.cache import cache_folder
from omisig.files.writer import writing
from omisig.pathways.sets import read_gmt

PUBLISHERS = {"reactome": "https://reactome.org", "wikipathways": "https://data.wikipathways.org"}
_LICENCE = "CC0 1.0"
_RETRIES = 2


def pathways_folder() -> Path:
    return cache_folder() / "pathways"


def cached(name: str) -> tuple[list[Path], dict[str, str]]:
    """A downloaded database's GMT files, and its release, licence and address."""
    record = pathways_folder() / f"{name}.json"
    if not record.is_file():
        raise InputError(f"{name} has not been downloaded. Run `omisig pathways download` first.")
    about = json.loads(record.read_text(encoding="utf-8"))
    return [pathways_folder() / file for file in about.pop("files")], about


def _fetch(url: str, folder: Path, name: str) -> Path:
    pooch.get_logger().setLevel("WARNING")
    source = pooch.create(
        folder, "", registry={name: None}, urls={name: url}, retry_if_failed=_RETRIES
    )
    try:
        return Path(source.fetch(name))
    except OSError as error:
        response = getattr(error, "response", None)
        status = (
            type(error).__name__
            if response is None
            else f"{response.status_code} {response.reason}"
        )
        raise InputError(f"Cannot download {url} ({status}). Try again later.") from None


def _reactome(address: str, folder: Path) -> str:
    release = _fetch(f"{address}/ContentService/data/database/version", folder, "version")
    with zipfile.ZipFile(
        _fetch(f"{address}/download/current/ReactomePathways.gmt.zip", folder, "zip")
    ) as archive:
        (folder / "reactome_genes.gmt").write_bytes(archive.read("ReactomePathways.gmt"))
    mapping = _fetch(f"{address}/download/current/ChEBI2Reactome_All_Levels.txt", folder, "chebi")
    columns = ["chebi", "pathway", "url", "name", "evidence", "species"]
    rows = pd.read_csv(mapping, sep="\t", names=columns, dtype=str, quoting=3)
    members = rows.query("species == 'Homo sapiens'").groupby(["name", "pathway"])["chebi"].unique()
    lines = [
        "\t".join([*names, *(f"CHEBI:{one}" for one in ids)]) for names, ids in members.items()
    ]
    (folder / "reactome_chebi.gmt").write_text("\n".join(lines), encoding="utf-8")
    return str(int(release.read_text(encoding="utf-8")))


def _wikipathways(address: str, folder: Path) -> str:
    index = _fetch(f"{address}/current/gmt/", folder, "index").read_text(encoding="utf-8")
    release = max(re.findall(r"wikipathways-(\d{8})-gmt-Homo_sapiens\.gmt", index))
    _fetch(
        f"{address}/current/gmt/wikipathways-{release}-gmt-Homo_sapiens.gmt",
        folder,
        "wikipathways_genes.gmt",
    )
    return release


_FETCHERS: dict[str, Callable[[str, Path], str]] = {
    "reactome": _reactome,
    "wikipathways": _wikipathways,
}


def download(name: str, address: str) -> dict[str, str]:
    """Fetch a database's human pathways. The cached copy is replaced only by a whole new one."""
    with tempfile.TemporaryDirectory() as scratch:
        try:
            release = _FETCHERS[name](address.rstrip("/"), Path(scratch))
            files = sorted(Path(scratch).glob("*.gmt"))
        except InputError:
            raise
        except ValueError, KeyError, zipfile.BadZipFile:
            raise InputError(f"{address} did not send {name} in the expected layout.") from None
        about = {"release": release, "licence": _LICENCE, "address": address}
        with writing(pathways_folder(), "download") as writer:
            for file in files:
                read_gmt(file)
                writer.add(file.name, file.read_bytes())
            record = about | {"files": [file.name for file in files]}
            writer.add(f"{name}.json", json.dumps(record).encode())
    return about
