"""The model file, as docs/model-file.md specifies it. Opening one never runs code."""

import hashlib
import io
import json
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from omisig import __version__
from omisig.core.arrays import Floats, Mask
from omisig.core.matrix import Matrix
from omisig.errors import InputError
from omisig.files.whole import write_whole
from omisig.operations.covariates import SubtractCovariates
from omisig.operations.scales import Log2, Select, Standardise, from_log2
from omisig.outcomes import Classes
from omisig.readers.cells.limits import ALWAYS_UNPACKED_BYTES
from omisig.recipes import ESTIMATORS, SignatureClassifier, SignatureModel, definition
from omisig.recipes.predictor import Predictor
from omisig.recipes.whole import Origin
from omisig.storage.model_format_1 import as_format_2
from omisig.storage.model_tree import decode, encode

FORMAT_VERSION = 2
# Fitted numbers hardly shrink at all.
_MOST_PACKING = 50
# Other processors and libraries round differently.
_TOLERANCE = 1e-3
_MADE_UP_SAMPLES = 4


class _Refused(Exception):
    """The file may be whole, and is still not opened."""


def save_model(model: SignatureModel, path: str | Path) -> None:
    write_whole(Path(path), pack_model(model))


def pack_model(model: SignatureModel) -> bytes:
    if not hasattr(model, "predictor_"):
        raise InputError("Fit the model before saving it.")
    arrays: dict[str, Any] = {}
    names = getattr(model, "feature_names_in_", None)
    content = {
        "outcome": model.kind_,
        "predictor": model.predictor_,
        "origin": model.origin_,
        "options": model.get_params(deep=False),
        "columns": None if names is None else names.tolist(),
        "width": model.n_features_in_,
        "layout": model.layout_,
        "blocks": model.block_mask_,
        "classes": getattr(model, "classes_", np.empty(0)).tolist(),
        "case": getattr(model, "case_position_", None),
    }
    tree = encode(content, arrays)
    tree["self_check"] = _made_up_answers(_model_of(tree, arrays)).tolist()
    document = {
        "format": "omisig model",
        "format_version": FORMAT_VERSION,
        "omisig": __version__,
        "sha256": _digest(tree, arrays),
        "model": tree,
    }
    np.savez(packed := io.BytesIO(), **arrays)
    members = {"model.json": json.dumps(document).encode(), "arrays.npz": packed.getvalue()}
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            # ZipInfo's fixed date makes equal models equal files.
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED, compresslevel=1)
    return file.getvalue()


def load_model(path: str | Path) -> SignatureModel:
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            return _unpack(content, str(path))
    except _Refused as error:
        raise InputError(str(error)) from None
    except Exception:  # Damage can surface as any error of zipfile, json, NumPy or an operation.
        raise InputError(
            f"{path} is damaged, or is not a model.omisig written by `omisig run`."
        ) from None


def _unpack(content: bytes, name: str) -> SignatureModel:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        _check_size(archive, name, len(content))
        document = json.loads(archive.read("model.json"))
        if document["format_version"] > FORMAT_VERSION:
            raise _Refused(
                f"{name} was written by omisig {document['omisig']}. Upgrade to open it."
            )
        with np.load(io.BytesIO(archive.read("arrays.npz")), allow_pickle=False) as stored:
            _check_size(stored.zip, name, len(content))
            tree, arrays = document["model"], dict(stored)
    if document["format_version"] == 1:
        content_2, arrays = as_format_2(tree, arrays), {}
        tree = encode(content_2, arrays)
    elif document["sha256"] != _digest(tree, arrays):
        raise ValueError("changed since it was written")
    model = _model_of(tree, arrays)
    answers = _made_up_answers(model)
    if not np.allclose(answers, tree.get("self_check", answers), rtol=0, atol=_TOLERANCE):
        raise _Refused(
            f"{name} does not give here the answers that it gave when it was saved. Use omisig "
            f"{document['omisig']}, and report this."
        )
    return model


def _model_of(tree: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> SignatureModel:
    model = ESTIMATORS[tree["outcome"]](**tree["options"])
    model.kind_ = tree["outcome"]
    definition(model.recipe.model)  # This checks the options.
    model.predictor_ = decode(tree["predictor"], Predictor, arrays)
    model.origin_ = decode(tree["origin"], Origin | None, arrays)
    model.block_mask_ = decode(tree["blocks"], Mask | None, arrays)
    layout = decode(tree["layout"], Mapping[str, tuple[str, ...]] | None, arrays)
    model.layout_ = layout and {block: list(names) for block, names in layout.items()}
    model.n_features_in_ = tree["width"]
    if isinstance(model, SignatureClassifier):
        first, _, *further = classes = tree["classes"]
        if bool(further) != (model.kind_ == Classes.kind):
            raise ValueError("classes")
        model.classes_ = np.array(classes, object if isinstance(first, str) else None)
        model.case_position_ = {None: None, 0: 0, 1: 1}[tree["case"]]
    if tree["columns"] is not None:
        names = decode(tree["columns"], tuple[str, ...], arrays)
        model.feature_names_in_ = np.array(names, object).reshape(model.n_features_in_)
    return model


def _made_up_answers(model: SignatureModel) -> Floats:
    """Of samples that lie among the training ones, so that no probability is saturated."""
    predictor, covariates = model.predictor_, {}
    correction = predictor.find(SubtractCovariates)
    for name, levels in (correction.terms.levels if correction else {}).items():
        covariates[name] = np.resize(np.nan if levels is None else levels, _MADE_UP_SAMPLES)
    columns, logs = predictor.first(Select).columns, predictor.first(Log2)
    standardise, width = predictor.first(Standardise), model.n_features_in_ - len(covariates)
    waves = np.sin(np.arange(_MADE_UP_SAMPLES * len(columns)) ** 2 % 1009).reshape(
        _MADE_UP_SAMPLES, -1
    )
    wanted = standardise.mean + standardise.sd * waves
    wanted[0, 1::3] = np.nan
    raw = Matrix(np.full((_MADE_UP_SAMPLES, width), np.nan), covariates, blocks=model.block_mask_)
    for scale, own in zip(logs.scales, raw.select(columns).block_columns, strict=True):
        values = from_log2(wanted[:, own], scale, logs.floors[own])
        raw.values[:, columns[own]] = values.round() if scale == "counts" else values
    if predictor.links.shape != columns.shape:
        raise ValueError("links")
    predictor.fingerprints.recognises(raw.values)  # This fails if they are damaged.
    scores, calibration = predictor.scores(raw), predictor.calibration
    answers = np.asarray_chkfinite(calibration(scores))
    # A number can be of any size, so it is compared in units of its own margin.
    return (answers if calibration.has_threshold else calibration.evidence(scores)).round(6)


def _digest(tree: Any, arrays: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256(json.dumps(tree).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()


def _check_size(archive: zipfile.ZipFile, name: str, packed: int) -> None:
    unpacked = sum(entry.file_size for entry in archive.infolist())
    if unpacked > max(ALWAYS_UNPACKED_BYTES, _MOST_PACKING * packed):
        raise _Refused(f"{name} unpacks to {unpacked:,} bytes, far more than a model of its size.")
