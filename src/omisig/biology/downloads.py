"""`omisig pathways download`: the only code that uses the network, and only when asked."""

import json
import re
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pooch

from omisig.biology.sets import read_gmt
from omisig.core.cache import cache_folder
from omisig.errors import InputError

PUBLISHERS = {"reactome": "https://reactome.org", "wikipathways": "https://data.wikipathways.org"}
_LICENCE = "CC0 1.0"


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
    return Path(pooch.retrieve(url, known_hash=None, fname=name, path=folder))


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
    pathways_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=pathways_folder()) as scratch:
        try:
            release = _FETCHERS[name](address.rstrip("/"), Path(scratch))
            files = sorted(Path(scratch).glob("*.gmt"))
            for file in files:
                read_gmt(file)
        except OSError as error:
            raise InputError(
                f"Cannot download {name} from {address} ({type(error).__name__})."
            ) from None
        except (ValueError, KeyError, zipfile.BadZipFile):
            raise InputError(f"{address} did not send {name} in the expected layout.") from None
        for file in files:
            file.replace(pathways_folder() / file.name)
    about = {"release": release, "licence": _LICENCE, "address": address}
    record = json.dumps(about | {"files": [file.name for file in files]})
    (pathways_folder() / f"{name}.json").write_text(record, encoding="utf-8")
    return about
