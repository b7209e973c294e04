"""Simulated cohorts with known markers, shaped like that of the melancholic depression papers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from omisig.core.arrays import Floats
from omisig.errors import InputError

_CLASSES = (
    "Amino acids",
    "Fatty acids",
    "Glycerides",
    "Phospholipids",
    "Sphingolipids",
    "Monoamines",
    "Steroid hormones",
    "Carbohydrates",
    "Energy metabolism",
    "Nucleobases",
    "Vitamins",
    "Bile acids",
)
_MODULE_SIZE = 4
# Shares of a feature's variance that come from its class and from its module.
_CLASS_SHARE, _MODULE_SHARE = 0.15, 0.45
# The other patients carry the melancholic patients' shift, weakened to this share.
_OTHER_PATIENTS = 0.45
_STORAGE_MEAN, _STORAGE_SD, _STORAGE_SENSITIVE = 100.0, 25.0, 0.3


@dataclass(frozen=True)
class SimulatedCohort:
    values: pd.DataFrame
    """Raw intensities, samples by features."""
    samples: pd.DataFrame
    """group (control or depressed), subtype, subject and storage_days."""
    annotations: pd.DataFrame
    """Each feature's class, true module and true effect, in SDs. Markers have a non-zero effect."""

    @property
    def markers(self) -> list[str]:
        return list(self.annotations.index[self.annotations["true_effect"] != 0])


def simulate_cohort(
    n_controls: int = 97,
    n_melancholic: int = 21,
    n_anxious: int = 58,
    n_other: int = 11,
    n_features: int = 228,
    *,
    n_marker_modules: int = 4,
    effect: float = 1.0,
    missing: float = 0.01,
    storage_effect: float = 0.5,
    storage_gap: float = 0.0,
    samples_per_subject: int = 1,
    random_state: int | None = None,
) -> SimulatedCohort:
    """Log-normal features in modules of four, nested in chemical classes.

    The features' properties are drawn first, so cohorts of any size with the same seed and number
    of features come from one population.

    Parameters
    ----------
    effect
        The melancholic patients' shift in each marker, in SDs.
    storage_effect
        The shift in a storage-sensitive feature (30% of them), in SDs per 25 days.
    storage_gap
        How many days longer the patients' samples were stored.
    """
    rng = np.random.default_rng(random_state)
    module = np.arange(n_features) // _MODULE_SIZE
    n_modules = module[-1] + 1
    if n_marker_modules > n_modules:
        raise InputError(
            f"{n_features} features hold only {n_modules} modules to plant markers in."
        )
    chemical_class = module * min(len(_CLASSES), n_modules) // n_modules
    shift = np.zeros(n_modules)
    planted = rng.choice(n_modules, n_marker_modules, replace=False)
    shift[planted] = effect * rng.choice([-1, 1, 1], n_marker_modules)
    decay = (rng.random(n_features) < _STORAGE_SENSITIVE) * rng.choice([-1, 1], n_features)
    level, spread = rng.normal(16, 2.5, n_features), rng.uniform(0.3, 0.9, n_features)

    def variation(n_rows: int) -> Floats:
        return (
            np.sqrt(_CLASS_SHARE) * rng.normal(size=(n_rows, len(_CLASSES)))[:, chemical_class]
            + np.sqrt(_MODULE_SHARE) * rng.normal(size=(n_rows, n_modules))[:, module]
            + np.sqrt(1 - _CLASS_SHARE - _MODULE_SHARE) * rng.normal(size=(n_rows, n_features))
        )

    sizes = [n_controls, n_melancholic, n_anxious, n_other]
    subject = np.repeat(np.arange(sum(sizes)), samples_per_subject)
    kind = np.repeat(np.arange(4), sizes)[subject]
    standard = variation(sum(sizes))[subject]
    if samples_per_subject > 1:
        standard = np.sqrt(0.7) * standard + np.sqrt(0.3) * variation(len(subject))
    storage = rng.normal(_STORAGE_MEAN, _STORAGE_SD, sum(sizes))[subject] + storage_gap * (kind > 0)
    storage = np.maximum(storage, 1).round()
    standard += np.outer(np.array([0, 1, _OTHER_PATIENTS, _OTHER_PATIENTS])[kind], shift[module])
    standard += np.outer((storage - _STORAGE_MEAN) / _STORAGE_SD, storage_effect * decay)
    values = np.exp2(level + spread * standard)
    values[rng.random(values.shape) < missing] = np.nan

    ids = pd.Index(_numbered("S", len(subject)), name="sample_id")
    names = pd.Index(_numbered("metabolite_", n_features), name="feature")
    samples = {
        "group": np.where(kind > 0, "depressed", "control"),
        "subtype": np.array(["control", "melancholic", "anxious", "other"])[kind],
        "subject": np.array(_numbered("P", sum(sizes)))[subject],
        "storage_days": storage,
    }
    annotations = {
        "class": np.array(_CLASSES)[chemical_class],
        "true_module": module + 1,
        "true_effect": shift[module],
    }
    return SimulatedCohort(
        pd.DataFrame(values, ids, names),
        pd.DataFrame(samples, ids),
        pd.DataFrame(annotations, names),
    )


def simulate_outcomes(
    n_samples: int = 120,
    n_features: int = 228,
    *,
    explained: float = 0.5,
    censored: float = 0.4,
    random_state: int | None = None,
    **options: Any,
) -> SimulatedCohort:
    """A cohort with a `severity` score, its thirds as `stage`, and `months` until `relapsed`.

    The markers explain the share `explained` of the severity's variance, and set the hazard too. About
    the share `censored` leave before the event. `options` are as for `simulate_cohort`.
    """
    cohort = simulate_cohort(n_samples, 0, 0, 0, n_features, random_state=random_state, **options)
    rng, samples = np.random.default_rng(random_state).spawn(1)[0], cohort.samples
    logs = np.log2(cohort.values)
    burden = ((logs - logs.mean()) / logs.std()).fillna(0) @ cohort.annotations["true_effect"]
    burden = burden.groupby(samples["subject"]).mean()
    signal = np.sqrt(explained) * burden.to_numpy() / (burden.std() or 1)
    severity = signal + np.sqrt(1 - explained) * rng.normal(size=len(signal))
    relapse = rng.exponential(24 * np.exp(-1.3 * signal))
    leaving = rng.exponential(24 * (1 - censored) / max(censored, 1e-9), len(signal))
    columns = {
        "severity": (20 + 6 * severity).round(),
        "stage": np.array(["mild", "moderate", "severe"])[np.searchsorted([-0.43, 0.43], severity)],
        "months": np.ceil(10 * np.minimum(relapse, leaving)) / 10,
        "relapsed": 1 * (relapse <= leaving),
    }
    sheet = samples[["subject", "storage_days"]].join(
        pd.DataFrame(columns, burden.index), on="subject"
    )
    return replace(cohort, samples=sheet)


def _numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number:0{len(str(count))}}" for number in range(1, count + 1)]


@dataclass(frozen=True)
class SimulatedBlocks:
    tables: dict[str, pd.DataFrame]
    """Complete, on a log scale."""
    is_case: pd.Series
    factors: Floats
    """Samples by true modules. The shared ones come first."""
    modules: pd.Series
    """Each feature's true module."""


def simulate_blocks(
    n_samples: int = 120,
    widths: tuple[int, ...] = (60, 240),
    n_shared: int = 3,
    n_specific: int = 3,
    *,
    effect: float = 0.0,
    noise: float = 0.7,
    random_state: int | None = None,
) -> SimulatedBlocks:
    """Each block's features follow, in equal numbers, the shared modules and `n_specific` of its own.

    A third of the samples are cases, shifted by `effect` in the first module of each block's own.
    """
    rng = np.random.default_rng(random_state)
    ids = pd.Index(_numbered("S", n_samples), name="sample_id")
    is_case = np.arange(n_samples) % 3 == 0
    factors = rng.normal(size=(n_samples, n_shared + n_specific * len(widths)))
    factors[is_case, n_shared::n_specific] += effect
    tables, modules = {}, []
    for number, width in enumerate(widths):
        name = f"block{number + 1}"
        own = np.r_[:n_shared, n_shared + n_specific * number + np.arange(n_specific)]
        modules.append(pd.Series(np.resize(own, width), _numbered(f"{name}_", width)))
        values = factors[:, modules[-1]] * rng.choice([-1, 1, 1], width)
        values = values + noise * rng.normal(size=values.shape) + 10
        tables[name] = pd.DataFrame(values, ids, modules[-1].index)
    return SimulatedBlocks(tables, pd.Series(is_case, ids), factors, pd.concat(modules))
