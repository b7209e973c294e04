"""Steps and a learner, and training samples on their way through them."""

from dataclasses import dataclass, replace

from omisig.core.arrays import Floats
from omisig.core.matrix import Matrix
from omisig.estimators.base import Learner, Step, SupervisedStep
from omisig.operations import Operation
from omisig.operations.answers import Answering
from omisig.outcomes import Outcome, as_two_groups


@dataclass(frozen=True)
class Pipeline:
    steps: list[Step]
    learner: Learner
    aim: tuple[str, float] | None = None
    """The rate that the cut-off is set for, and its value."""

    def calibrate(self, outcome: Outcome, held_out_scores: Floats) -> Answering:
        if not self.aim:
            return outcome.calibrate(held_out_scores)
        groups = as_two_groups(outcome)
        return replace(
            groups.calibrate(held_out_scores), cut=groups.cut_for(held_out_scores, *self.aim)
        )

    def step[S: Step](self, kind: type[S]) -> S:
        return next(step for step in self.steps if isinstance(step, kind))

    def up_to(self, kind: type[Step]) -> list[Step]:
        """The steps up to and including the first of this kind."""
        return self.steps[: self.steps.index(self.step(kind)) + 1]


@dataclass(frozen=True)
class Stage:
    """Only `train` and `outcome` are ever learned from."""

    train: Matrix
    outcome: Outcome
    test: Matrix | None = None
    operations: tuple[Operation, ...] = ()
    """Those that led here."""

    def after(self, *steps: Step) -> Stage:
        stage = self
        for step in steps:
            outcome = stage.outcome
            if isinstance(step, SupervisedStep):
                prepared = step.prepare(stage.train)
                operation = step.learn_from(prepared, outcome)
                outcome = step.outcome_after(prepared, outcome)
            else:
                operation = step.learn(stage.train)
            test = stage.test and operation(stage.test)
            stage = Stage(operation(stage.train), outcome, test, (*stage.operations, operation))
        return stage
