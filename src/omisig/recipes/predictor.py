"""A recipe fitted to all samples: everything between a raw table and its answers."""

import numpy as np

from omisig.core.arrays import Floats, fill_gaps
from omisig.core.matrix import Matrix
from omisig.operations import Operation, Scorer, apply_all
from omisig.operations.answers import Answering
from omisig.operations.base import stored
from omisig.operations.scales import Log2, Rescale, Select, Standardise
from omisig.outcomes import Outcome
from omisig.preprocessing import ScaleTransform, Standardiser
from omisig.recipes.experience import Experience
from omisig.recipes.pipeline import Pipeline, Stage
from omisig.recipes.reasons import links_to
from omisig.recipes.recognition import Fingerprints


@stored("predictor")
class Predictor:
    operations: tuple[Operation, ...]
    scorer: Scorer
    calibration: Answering
    experience: Experience
    links: Floats
    """How closely each feature followed the score in training."""
    fingerprints: Fingerprints

    def scores(self, data: Matrix) -> Floats:
        return self.scorer(apply_all(self.operations, data).values)

    def find[Kind: Operation](self, kind: type[Kind]) -> Kind | None:
        return next((one for one in self.operations if isinstance(one, kind)), None)

    def first[Kind: Operation](self, kind: type[Kind]) -> Kind:
        """Of a kind that every recipe has."""
        return next(one for one in self.operations if isinstance(one, kind))

    def parts(self) -> tuple[tuple[Operation, ...], ...]:
        """The operations that lead to logs, those that lead on to standardised values, and the rest."""
        logs, standard = (
            self.operations.index(self.first(kind)) + 1 for kind in (Log2, Standardise)
        )
        return self.operations[:logs], self.operations[logs:standard], self.operations[standard:]


def levels_taken_out(operations: tuple[Operation, ...], logs: Matrix) -> Floats:
    """Samples by blocks."""
    rescale = next((one for one in operations if isinstance(one, Rescale)), None)
    return (
        rescale.levels(logs) if rescale else np.zeros((len(logs.values), len(logs.block_columns)))
    )


def fit_predictor(pipeline: Pipeline, data: Matrix, outcome: Outcome) -> Predictor:
    to_logs, to_standard = pipeline.up_to(ScaleTransform), pipeline.up_to(Standardiser)
    stage = Stage(data, outcome).after(*to_logs)
    logs, stage = stage.train, stage.after(*to_standard[len(to_logs) :])
    whole_counts = tuple(
        scale == "counts" and bool((fill_gaps(data.values[:, columns]) % 1 == 0).all())
        for scale, columns in zip(logs.scales, data.block_columns, strict=True)
    )
    experience = Experience.of(stage.train, levels_taken_out(stage.operations, logs), whole_counts)
    standardised = stage.train
    del logs
    stage, learner = stage.after(*pipeline.steps[len(to_standard) :]), pipeline.learner
    scorer, held_out_scores = learner.solve(learner.prepare(stage.train), stage.outcome)
    held_out = held_out_scores()
    calibration, links = (
        pipeline.calibrate(stage.outcome, held_out),
        links_to(held_out, standardised),
    )
    used = next(one.columns for one in stage.operations if isinstance(one, Select))
    fingerprints = Fingerprints.of(data.values, used)
    return Predictor(stage.operations, scorer, calibration, experience, links, fingerprints)
