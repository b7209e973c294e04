"""One file for each page. This one finds what an address names."""

from flask import abort, current_app, redirect, url_for
from werkzeug.wrappers import Response

from omisig.app.jobs import Jobs
from omisig.app.workspace import Draft, Workspace

SCORED = "scored"


def workspace() -> Workspace:
    return current_app.config["WORKSPACE"]


def jobs() -> Jobs:
    return current_app.config["JOBS"]


def find(name: str, batch: str | None = None) -> Draft:
    """A study, or new samples of it. Names are looked up, and never joined to a path."""
    study = workspace().studies().get(name) or abort(404)
    return study if batch is None else scorings(study).get(batch) or abort(404)


def scorings(study: Draft) -> dict[str, Draft]:
    return {
        one.name: Draft(one) for one in sorted(study.folder.glob(f"{SCORED}/*")) if one.is_dir()
    }


def go_to(page: str, study: Draft, **more: str) -> Response:
    return redirect(url_for(page, name=study.name, **more), 303)  # type: ignore[arg-type]


def find_open(name: str) -> Draft:
    """A tab that is out of date is sent to the study as it now stands."""
    study = find(name)
    return study if study.is_open else abort(go_to("results.show", study))
