"""Real tables with made-up labels and planted artefacts. Each design returns a study to run."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd
from common import COHORTS, real_cohort

import omisig

# Raw tables with at least 120 unrelated people.
TABLES = ("sex_urine_mtbls404", "depression_menopause", "chemo_mtbls92", "sex_plasma_mtbls90")
SIZE = 120


@dataclass
class Planted:
    values: pd.DataFrame
    sheet: pd.DataFrame
    options: dict = field(default_factory=dict)


@cache
def logs_of(name):
    """In log2, with NaN for what was not detected."""
    if name == "cytof":
        return omisig.read_cohort(COHORTS / "ssi_stabl" / "features_cytof.csv.gz").values.to_numpy()
    values, is_case = real_cohort(name)
    # The same women were sampled before and after chemotherapy.
    values = (values[~is_case] if name == "chemo_mtbls92" else values).to_numpy()
    return values if name == "sex_plasma_mtbls90" else np.log2(np.where(values > 0, values, np.nan))


class Draw:
    """People from one real table, half of them called cases."""

    def __init__(self, table, seed, size=SIZE):
        self.rng, logs = np.random.default_rng(seed), logs_of(table)
        self.rows = self.rng.permutation(len(logs))[:size]
        self.logs, self.sd = logs[self.rows], np.nanstd(logs, axis=0)
        self.n, self.p = self.logs.shape
        self.y = np.arange(self.n) % 2 == 0

    def effect(self, share=0.3):
        """A slope of one SD, up or down, for a share of the features."""
        return self.sd * (self.rng.random(self.p) < share) * self.rng.choice([-1, 1], self.p)

    def batch(self):
        """80% of cases and 20% of controls."""
        return np.where(self.y, np.arange(self.n) % 10 < 8, np.arange(self.n) % 10 == 9)

    def covariate(self, gap):
        return self.rng.normal(gap * (self.y - 0.5))

    def late(self):
        """An injection order in which cases come later."""
        return self.covariate(1.5).argsort().argsort() + 1

    def with_signal(self):
        """Ten markers, shifted so far that the default model reaches an AUC of about 0.92."""
        markers = self.rng.permutation(self.p) < 10
        self.logs = self.logs + np.outer(self.y, 0.475 * markers * self.effect(1))
        return self

    def study(self, added=0, options=None, raw=None, **columns):
        ids = pd.Index([f"S{row:04}" for row in range(self.n)], name="sample_id")
        values = pd.DataFrame(np.exp2(self.logs + added) if raw is None else raw, ids)
        sheet = pd.DataFrame({"group": np.where(self.y, "ill", "well"), **columns}, ids)
        return Planted(values.add_prefix("m"), sheet, options or {})


def real_batches(table, seed, options=None):
    draw = Draw("sex_urine_mtbls404", seed, size=1000)
    batch = pd.read_csv(COHORTS / "sex_urine_mtbls404" / "samples.csv")["batch"].to_numpy()[
        draw.rows
    ]
    draw.y = draw.rng.random(draw.n) < np.where(batch == batch[0], 0.8, 0.2)
    return draw.study(options=options, batch=batch)


def real_batches_adjusted(table, seed):
    return real_batches(table, seed, {"adjust": "batch"})


def batch_spread(table, seed):
    draw = Draw(table, seed)
    deviations = draw.logs - np.nanmedian(draw.logs, axis=0)
    return draw.study(0.6 * draw.batch()[:, None] * deviations, batch=1 + draw.batch())


def batch_detection_limit(table, seed):
    draw = Draw(table, seed)
    hidden = draw.batch()[:, None] & (draw.logs < np.nanquantile(draw.logs, 0.25, axis=0))
    return draw.study(np.where(hidden, np.nan, 0), batch=1 + draw.batch())


def small_plates(table, seed):
    """Twelve plates of ten, each with its own shift, and eight or two cases."""
    draw = Draw(table, seed)
    plate = np.arange(draw.n) // 10
    draw.y = np.arange(draw.n) % 10 < np.where(plate % 2, 8, 2)
    return draw.study(np.array([draw.effect() for _ in range(12)])[plate], plate=plate)


def storage_decay(table, seed):
    draw = Draw(table, seed)
    days = 100 * np.exp(0.7 * draw.covariate(1.2))
    added = np.outer(4 * np.exp(-days / 100), draw.effect())
    return draw.study(added, {"adjust": "storage_days"}, storage_days=days)


def u_shaped_age(table, seed):
    draw = Draw(table, seed)
    z = draw.rng.normal(size=draw.n)
    draw.y = draw.rng.logistic(1.5 * (z**2 - 0.7)) > 0
    return draw.study(np.outer(z**2, draw.effect()), {"adjust": "age"}, age=50 + 10 * z)


def linear_with_zeros(table, seed):
    draw = Draw(table, seed)
    z = draw.covariate(1.2)
    logs = draw.logs + np.outer(z, draw.effect())
    raw = np.where(logs < np.nanquantile(logs, 0.4, axis=0), 0, np.exp2(logs))
    return draw.study(options={"adjust": "age"}, raw=raw, age=50 + 10 * z)


def drift(table, seed):
    draw = Draw(table, seed)
    order = draw.late()
    return draw.study(np.outer(3 * order / draw.n, draw.effect(0.6)), injection_order=order)


def idle_covariate_on_cytof(table, seed):
    draw = Draw("cytof", seed)
    return draw.study(options={"adjust": "age"}, raw=draw.logs, age=50 + 10 * draw.covariate(1.8))


def higher_level(table, seed):
    draw = Draw(table, seed)
    return draw.study(np.log2(1.2) * draw.y[:, None])


def deeper_sequencing(table, seed):
    """Real counts, of which the controls keep a third."""
    rng, counts = np.random.default_rng(seed), real_cohort("mdd_brain")[0]
    counts = counts.sample(2000, axis=1, random_state=seed).to_numpy().astype(int)
    draw = Draw(table, seed, len(counts))
    counts = rng.binomial(rng.permutation(counts), np.where(draw.y, 1, 1 / 3)[:, None])
    return draw.study(raw=counts)


def three_visits(table, seed):
    draw = Draw(table, seed, 40)
    visits = [draw.study(0.6 * draw.sd * draw.rng.normal(size=draw.logs.shape)) for _ in range(3)]
    values, sheet = (
        pd.concat(
            getattr(one, part).rename(index=lambda name, n=n: f"P{name[1:]}_v{n}")
            for n, one in enumerate(visits, start=1)
        )
        for part in ("values", "sheet")
    )
    return Planted(values, sheet)


def noisy_qcs(table, seed):
    """Five QCs in each of two batches that do not differ."""
    draw = Draw(table, seed)
    order = draw.rng.permutation(draw.n) + 1.0
    study = draw.study(batch=1 + draw.batch(), injection_order=order)
    ids = pd.Index([f"QC{number}" for number in range(10)], name="sample_id")
    pools = study.values.median().to_numpy() * draw.rng.lognormal(0, 0.2, (10, draw.p))
    places = np.tile(np.linspace(0.5, draw.n + 0.5, 5), 2)
    qcs = pd.DataFrame({"group": "QC", "batch": [1] * 5 + [2] * 5, "injection_order": places}, ids)
    values = pd.concat([study.values, pd.DataFrame(pools, ids, study.values.columns)])
    return Planted(values, pd.concat([study.sheet, qcs]))


def two_confounders(table, seed):
    draw = Draw(table, seed)
    z = draw.covariate(1)
    added = np.outer(draw.batch(), draw.effect()) + np.outer(z + z**2 / 2, draw.effect())
    return draw.study(added, {"adjust": "age"}, site=1 + draw.batch(), age=50 + 10 * z)


def matched_pairs(table, seed):
    """Each pair shares its handling, and the sheet names the pairs."""
    draw = Draw(table, seed)
    pair = np.arange(draw.n) // 2
    return draw.study(draw.rng.normal(0, draw.sd, (draw.n // 2, draw.p))[pair], pair=pair)


def signal_idle_covariate(table, seed):
    draw = Draw(table, seed).with_signal()
    return draw.study(options={"adjust": "age"}, age=50 + 10 * draw.covariate(2))


def signal_strong_covariate(table, seed):
    draw = Draw(table, seed).with_signal()
    z = draw.covariate(1.2)
    return draw.study(np.outer(z, draw.effect(0.5)), {"adjust": "age"}, age=50 + 10 * z)


def signal_batch_shift(table, seed):
    draw = Draw(table, seed).with_signal()
    return draw.study(np.outer(draw.batch(), draw.effect(0.5)), batch=1 + draw.batch())


def signal_alone(table, seed):
    return Draw(table, seed).with_signal().study()


NULLS = {
    "Real batches, 80/20": real_batches,
    "The same, with --adjust batch": real_batches_adjusted,
    "A batch that changes the spread": batch_spread,
    "A batch with another detection limit": batch_detection_limit,
    "Twelve uneven plates of ten": small_plates,
    "Exponential decay with storage time": storage_decay,
    "A U-shaped age effect": u_shaped_age,
    "A linear effect, 40% zeros": linear_with_zeros,
    "Drift, with cases injected later": drift,
    "CyTOF and an idle covariate": idle_covariate_on_cytof,
    "Cases 20% higher throughout": higher_level,
    "Cases sequenced three times as deep": deeper_sequencing,
    "Three visits, subject not named": three_visits,
    "Five noisy QCs a batch": noisy_qcs,
    "A site and a curved age effect": two_confounders,
    "Matched pairs": matched_pairs,
}
SIGNALS = {
    "No confounder": signal_alone,
    "An idle covariate, 2 SD higher": signal_idle_covariate,
    "A strong linear covariate, 1.2 SD higher": signal_strong_covariate,
    "A batch shift, 80/20": signal_batch_shift,
}
