"""The model file: a zip of `model.json` and `arrays.npz`. Opening one never runs code."""

import io
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from omisig import __version__, learners, modules, preprocessing
from omisig.core.regression import Design
from omisig.errors import InputError
from omisig.learners.blend import Blend
from omisig.learners.calibration import Calibration
from omisig.learners.committee import Committee, Views
from omisig.learners.forest import Forests
from omisig.learners.scorers import KernelScore, LinearScore
from omisig.learners.svm import LinearSVMs
from omisig.preprocessing.normalise import DilutionCheck, Normaliser, Rescaling
from omisig.preprocessing.weighing import ConfounderCheck
from omisig.recipes import Pipeline, SignatureClassifier

FORMAT_VERSION = 2
MAX_UNPACKED_BYTES = 4 << 30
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
]
# The only classes that a file can name. They are rebuilt from their attributes.
_CLASSES = {kind.__name__: kind for kind in (*_PUBLIC, *_PARTS)}


def save_model(model: SignatureClassifier, path: str | Path) -> None:
    if not hasattr(model, "pipeline_"):
        raise InputError("Fit the model before saving it.")
    arrays: dict[str, Any] = {}
    document = {
        "format": "omisig model",
        "format_version": FORMAT_VERSION,
        "omisig": __version__,
        "model": _encode(model, arrays),
    }
    packed = io.BytesIO()
    np.savez(packed, **arrays)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (
            ("model.json", json.dumps(document)),
            ("arrays.npz", packed.getvalue()),
        ):
            # ZipInfo's fixed date makes equal models equal files.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)


def load_model(path: str | Path) -> SignatureClassifier:
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(archive, path)
            document = json.loads(archive.read("model.json"))
            if document["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} was written by omisig {document['omisig']}. Upgrade to open it."
                )
            with np.load(io.BytesIO(archive.read("arrays.npz")), allow_pickle=False) as arrays:
                _check_size(arrays.zip, path)
                model = _decode(document["model"], arrays)
        if isinstance(model, SignatureClassifier):
            return _from_format_1(model) if document["format_version"] == 1 else model
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (zipfile.BadZipFile, zlib.error, AttributeError, KeyError, TypeError, ValueError):
        pass
    raise InputError(f"{path} is damaged, or is not a model.omisig written by `omisig run`.")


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
    return model


def _check_size(archive: zipfile.ZipFile, path: str | Path) -> None:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{path} unpacks to over {MAX_UNPACKED_BYTES >> 30} GB, so it is no model."
        )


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
