"""One fold, with the work that needs no label done once for any number of permutations."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from omisig.core.arrays import Floats
from omisig.core.matrix import Matrix
from omisig.estimators.base import Learner, Step, SupervisedStep
from omisig.evaluation.cross_validation import Candidate
from omisig.evaluation.folds import Fold
from omisig.outcomes import Outcome
from omisig.recipes import Stage

# The operation that most permutations lead to, and the latest other one.
_BRANCHES_KEPT = 2
# A larger table keeps one, to spare the memory.
_BRANCH_UP_TO_CELLS = 1 << 20


@dataclass
class _Node:
    """The fold after some operations."""

    train: Matrix
    test: Matrix
    prepared: Any = None
    """For the next step, or the learner."""
    branches: dict[Hashable, _Node] = field(default_factory=dict)
    """By the signature of the next operation, the latest used last."""

    def prepared_for(self, step: SupervisedStep | Learner) -> Any:
        if self.prepared is None:
            self.prepared = step.prepare(self.train)
        return self.prepared

    def after(self, step: Step, outcome: Outcome, kept: int) -> _Node:
        if self.branches and not step.uses_labels:
            return next(iter(self.branches.values()))
        if isinstance(step, SupervisedStep):
            operation = step.learn_from(self.prepared_for(step), outcome)
        else:
            operation = step.learn(self.train)
        key = operation.signature if step.uses_labels else ()
        node = self.branches.pop(key, None)
        while len(self.branches) >= kept:
            del self.branches[next(iter(self.branches))]
        node = node or _Node(operation(self.train), operation(self.test))
        if key is not None:
            self.branches[key] = node
        return node


def permuted_scores(
    data: Matrix, fold: Fold, candidate: Candidate, outcomes: list[Outcome]
) -> list[Floats]:
    """The held-out samples' scores after training on each outcome, which covers all samples."""
    pipeline, trained_on = candidate.build(fold.seed), [one.take(fold.train) for one in outcomes]
    leading = list(takewhile(lambda step: not isinstance(step, SupervisedStep), pipeline.steps))
    root, steps = _root(data, fold, trained_on[0], leading), pipeline.steps[len(leading) :]
    is_wide = data.values.size > _BRANCH_UP_TO_CELLS
    order = _by_branch(root, steps[0], trained_on) if is_wide else range(len(outcomes))
    scores = {}
    for number in order:
        node, outcome = root, trained_on[number]
        for step in steps:
            before, node = node, node.after(step, outcome, 1 if is_wide else _BRANCHES_KEPT)
            if isinstance(step, SupervisedStep):
                outcome = step.outcome_after(before.prepared_for(step), outcome)
        scorer = pipeline.learner.solve(node.prepared_for(pipeline.learner), outcome).scorer
        scores[number] = scorer(node.test.values)
    return [scores[number] for number in range(len(outcomes))]


def _root(data: Matrix, fold: Fold, outcome: Outcome, steps: list[Step]) -> _Node:
    stage = Stage(data.take(fold.train), outcome, data.take(fold.test)).after(*steps)
    assert stage.test
    return _Node(stage.train, stage.test)


def _by_branch(root: _Node, step: Step, outcomes: list[Outcome]) -> Sequence[int]:
    """An order in which outcomes that lead to one operation follow each other, so one branch will do."""
    assert isinstance(step, SupervisedStep)
    keys = [hash(step.learn_from(root.prepared_for(step), one).signature) for one in outcomes]
    return sorted(range(len(outcomes)), key=keys.__getitem__)
