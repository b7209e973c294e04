"""The model file: a zip of `model.json` and `arrays.npz`. Opening one never runs code."""

import hashlib
import io
import json
import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from omisig import __version__, learners, modules, preprocessing
from omisig.core.regression import Design
from omisig.errors import InputError
from omisig.files.whole import write_whole
from omisig.learners.blend import Blend
from omisig.learners.calibration import Calibration
from omisig.learners.committee import Committee, Views
from omisig.learners.forest import Forests
from omisig.learners.scorers import KernelScore, LinearScore
from omisig.learners.svm import LinearSVMs
from omisig.preprocessing import ConfounderCorrection, ScaleTransform, Standardiser
from omisig.preprocessing.normalise import DilutionCheck, Normaliser, Rescaling
from omisig.preprocessing.weighing import ConfounderCheck
from omisig.readers.limits import ALWAYS_UNPACKED_BYTES
from omisig.recipes import Pipeline, SignatureClassifier
from omisig.recipes.experience import Experience

FORMAT_VERSION = 2
# Fitted numbers hardly shrink at all.
_MOST_PACKING = 50
_PUBLIC = [
    getattr(layer, name) for layer in (preprocessing, modules, learners) for name in layer.__all__
]
_PARTS = [
    SignatureClassifier,
    Pipeline,
    Calibration,
    Design,
    Forests,
    LinearSVMs,
    Blend,
    Committee,
    Views,
    KernelScore,
    LinearScore,
    Rescaling,
    DilutionCheck,
    ConfounderCheck,
    Experience,
]
# The only classes that a file can name. They are rebuilt from their attributes.
_CLASSES = {kind.__name__: kind for kind in (*_PUBLIC, *_PARTS)}


def save_model(model: SignatureClassifier, path: str | Path) -> None:
    write_whole(Path(path), pack_model(model))


def pack_model(model: SignatureClassifier) -> bytes:
    if not hasattr(model, "pipeline_"):
        raise InputError("Fit the model before saving it.")
    arrays: dict[str, Any] = {}
    document = {
        "format": "omisig model",
        "format_version": FORMAT_VERSION,
        "omisig": __version__,
        "model": _encode(model, arrays),
    }
    document["sha256"] = _digest(document["model"], arrays)
    np.savez(packed := io.BytesIO(), **arrays)
    members = {"model.json": json.dumps(document).encode(), "arrays.npz": packed.getvalue()}
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            # ZipInfo's fixed date makes equal models equal files.
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED, compresslevel=1)
    return content.getvalue()


def load_model(path: str | Path) -> SignatureClassifier:
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        with warnings.catch_warnings(action="error"):
            return _unpack(content, str(path))
    except _Refused as error:
        raise InputError(str(error)) from None
    except Exception:  # Damage can surface as any error of zipfile, json, NumPy or a step.
        raise InputError(
            f"{path} is damaged, or is not a model.omisig written by `omisig run`."
        ) from None


class _Refused(Exception):
    """The file may be whole, and is still not opened."""


def _unpack(content: bytes, name: str) -> SignatureClassifier:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        _check_size(archive, name, len(content))
        document = json.loads(archive.read("model.json"))
        if document["format_version"] > FORMAT_VERSION:
            raise _Refused(
                f"{name} was written by omisig {document['omisig']}. Upgrade to open it."
            )
        with np.load(io.BytesIO(archive.read("arrays.npz")), allow_pickle=False) as arrays:
            _check_size(arrays.zip, name, len(content))
            if document["format_version"] != 1 and document["sha256"] != _digest(
                document["model"], arrays
            ):
                raise ValueError("edited")
            model = _decode(document["model"], arrays)
    if document["format_version"] == 1:
        model = _from_format_1(model)
    model.try_out()
    return model


def _from_format_1(model: SignatureClassifier) -> SignatureClassifier:
    """Its normaliser moved undetected values too, and shifted the logs of signed ones."""
    normaliser = model.pipeline_.require(Normaliser)
    stored = (normaliser.__dict__.pop(name) for name in ("methods_", "references_", "counts_"))
    normaliser.rescalings_ = [
        Rescaling(
            method, "counts" if counts else "none", reference, np.full(len(reference), np.nan)
        )
        if reference is not None and len(reference)
        else None
        for method, reference, counts in zip(*stored, strict=True)
    ]
    n_features, n_blocks = (
        len(model.pipeline_.require(Standardiser).mean_),
        len(normaliser.rescalings_),
    )
    # It kept no ranges. These are wide enough for heavy tails, and allow any gaps and levels.
    model.experience_ = Experience(
        lowest=np.full(n_features, -4.0),
        highest=np.full(n_features, 4.0),
        gap_shares=np.full(n_features, 0.1),
        usual_gap_share=0.4,
        levels=np.outer([-3.0, 3.0], np.ones(n_blocks)),
        whole_counts=[one == "counts" for one in model.pipeline_.require(ScaleTransform).scales_],
        typical_deviation=model.__dict__.pop("typical_deviation_"),
        distance_limit=model.__dict__.pop("distance_limit_"),
    )
    model.case, model.case_position_ = None, 1
    if correction := model.pipeline_.find(ConfounderCorrection):
        correction.case = None
    return model


def _digest(tree: Any, arrays: Any) -> str:
    digest = hashlib.sha256(json.dumps(tree).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()


def _check_size(archive: zipfile.ZipFile, name: str, packed: int) -> None:
    unpacked = sum(entry.file_size for entry in archive.infolist())
    if unpacked > max(ALWAYS_UNPACKED_BYTES, _MOST_PACKING * packed):
        raise _Refused(f"{name} unpacks to {unpacked:,} bytes, far more than a model of its size.")


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [_encode(item, arrays) for item in value]
    if isinstance(value, dict):
        return {"dict": {key: _encode(item, arrays) for key, item in value.items()}}
    if isinstance(value, sparse.csc_array):
        return {"csc": _encode([value.data, value.indices, value.indptr, value.shape], arrays)}
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return {"labels": _encode(value.tolist(), arrays)}
        arrays[name := f"a{len(arrays)}"] = value
        return {"array": name}
    if _CLASSES.get(type(value).__name__) is not type(value):
        raise InputError(
            f"A model with a {type(value).__name__} cannot be saved, because model files hold no "
            'code. Use member="forest" or "svm".'
        )
    attributes: Any = value.__getstate__()
    state = {key: item for key, item in attributes.items() if not key.startswith("_")}
    return {"class": type(value).__name__, "state": _encode(state, arrays)}


def _decode(value: Any, arrays: Any) -> Any:
    match value:
        case list():
            return [_decode(item, arrays) for item in value]
        case {"dict": items}:
            return {key: _decode(item, arrays) for key, item in items.items()}
        case {"labels": labels}:
            return np.array(labels, dtype=object)
        case {"csc": parts}:
            *entries, shape = _decode(parts, arrays)
            matrix = sparse.csc_array(tuple(entries), shape=shape)
            matrix.check_format()
            return matrix
        case {"array": name}:
            return arrays[name]
        case {"class": name, "state": state}:
            instance = object.__new__(_CLASSES[name])
            vars(instance).update(_decode(state, arrays))
            return instance
    return value
