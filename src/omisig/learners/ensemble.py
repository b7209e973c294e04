"""The ensemble feature selection framework (Liu et al., 2016)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.balance import effective_size
from omisig.core.matrix import Matrix
from omisig.core.reuse import Latest
from omisig.estimators.base import Learner
from omisig.learners.foreign import ForeignMembers
from omisig.learners.forest import grow_forests
from omisig.learners.svm import fit_svms
from omisig.operations.votes import Ballot, Members, count_votes
from omisig.outcomes import Outcome, TwoGroups, as_two_groups
from omisig.selection import Rankable, score_features, top_features
from omisig.settings import Count, Keep, Member, Selector, Vote, checked

_AUTO_KEEP = (3, 6, 15, 30, 60)
# The inner cross-validation uses smaller ensembles, so that all its folds cost less than one fit.
_INNER_SIZE = 6, 25


class Workspace(Rankable):
    """Also the latest ranks and members, which a grid's next cell may have in common with this one."""

    def __init__(self, data: Matrix) -> None:
        super().__init__(data)
        self.feature_scores = Latest[Floats]()
        self.members: dict[object, Latest[Members]] = defaultdict(Latest)


def undersample(
    is_case: Mask, shares: Floats, n_members: int, replace: bool, rng: np.random.Generator
) -> Integers:
    """Members by rows: the whole smaller group, and as many of the larger.

    A sample with a share of 0 is left out. If the others' differ, both groups are drawn by them.
    """
    groups = np.flatnonzero(shares * is_case), np.flatnonzero(shares * ~is_case)
    if any(np.ptp(shares[group]) > 1e-9 for group in groups):
        size = round(min(effective_size(shares[group]) for group in groups))
        return np.hstack([_draw(group, shares[group], n_members, size, rng) for group in groups])
    minority, majority = sorted(groups, key=len)
    if replace:
        drawn = rng.choice(majority, (n_members, len(minority)))
    else:
        drawn = majority[rng.random((n_members, len(majority))).argsort(axis=1)[:, : len(minority)]]
    return np.concatenate([np.broadcast_to(minority, drawn.shape), drawn], axis=1)


def _draw(
    rows: Integers, shares: Floats, n_members: int, size: int, rng: np.random.Generator
) -> Integers:
    """Systematic sampling in a random order, which repeats a row only as often as it must."""
    shuffled = rng.random((n_members, len(rows))).argsort(axis=1)
    reached = np.cumsum(shares[shuffled], axis=1) * (size / shares.sum())
    taken = np.floor(reached + rng.random((n_members, 1))).astype(int).clip(0, size)
    taken[:, -1] = size
    copies = np.diff(taken, axis=1, prepend=0)
    return rng.permuted(np.repeat(rows[shuffled], copies.ravel()).reshape(-1, size), axis=1)


class UndersamplingEnsemble(Learner):
    """Members that each rank the features on a balanced subsample and fit to the best of them.

    Parameters
    ----------
    member
        "forest", "svm" (linear), or any scikit-learn classifier.
    selector
        "t", "fisher", "gini" or "stability".
    keep
        Features per member, "all", or "auto" to choose by cross-validation within the training samples.
    vote
        "majority", or "weighted" by each member's confidence.
    replace
        Draw the larger group with replacement.
    cost
        The SVM's C.
    for_cut_off
        Make the held-out scores with ensembles of full size. Small ones disagree more, and a
        cut-off that is set on their votes lies too near zero.

    Attributes
    ----------
    columns_
        Members by `keep_`: the features that each member kept, best first.
    mean_rank_, ranking_, selection_frequency_
        For each feature: its mean rank over members, its place by that (1 is best), and the share
        of members that kept it.
    """

    def __init__(
        self,
        member: Member | Any = "forest",
        selector: Selector = "gini",
        keep: Keep = 15,
        vote: Vote = "majority",
        n_members: int = 30,
        n_trees: int = 100,
        replace: bool = False,
        cost: float = 1.0,
        random_state: int | None = None,
        for_cut_off: bool = False,
    ) -> None:
        self.member = member
        self.selector = selector
        self.keep = keep
        self.vote = vote
        self.n_members = n_members
        self.n_trees = n_trees
        self.replace = replace
        self.cost = cost
        self.random_state = random_state
        self.for_cut_off = for_cut_off

    def prepare(self, data: Matrix) -> Workspace:
        return Workspace(data)

    def learn(self, prepared: Workspace, outcome: Outcome) -> Ballot:
        checked(Vote, self.vote, "vote")
        checked(Count, self.n_members, "n_members")
        checked(Count, self.n_trees, "n_trees")
        keep, groups = checked(Keep, self.keep, "keep"), as_two_groups(outcome)
        rng, is_case = np.random.default_rng(self.random_state), groups.is_case
        self.seed_ = int(rng.integers(2**63))
        subsamples = undersample(
            is_case, groups.training_weights, self.n_members, self.replace, rng
        )
        draw = (self.seed_, subsamples.tobytes(), is_case.tobytes())
        self.scores_ = prepared.feature_scores.get(
            (draw, self.selector),
            lambda: score_features(self.selector, prepared, is_case, subsamples, self.seed_),
        )
        if keep == "auto":
            keep = self._tuned_keep(prepared, groups)
        self.columns_ = top_features(self.scores_, self.scores_.shape[1] if keep == "all" else keep)
        self.keep_ = self.columns_.shape[1]
        members = prepared.members[self.member if isinstance(self.member, str) else None].get(
            (draw, self.columns_.tobytes(), self.member, self.n_trees, self.cost),
            lambda: self._members(
                prepared.values, is_case, subsamples, self.columns_, self.n_trees
            ),
        )
        return Ballot(members, self.n_members, self.vote)

    def _members(
        self, values: Floats, is_case: Mask, subsamples: Integers, columns: Integers, n_trees: int
    ) -> Members:
        training = (values, is_case, subsamples, columns)
        if not isinstance(self.member, str):
            return ForeignMembers(*training, self.seed_, self.member)
        if checked(Member, self.member, "member") == "svm":
            return fit_svms(*training, self.cost)
        return grow_forests(*training, self.seed_, n_trees)

    def held_out_scores(self, prepared: Workspace, outcome: Outcome) -> Floats:
        return self._cross_validate(prepared, as_two_groups(outcome), [self.keep_])[0]

    def _tuned_keep(self, data: Rankable, groups: TwoGroups) -> int:
        sizes = sorted({min(size, data.values.shape[1]) for size in _AUTO_KEEP})
        held_out = np.array(self._cross_validate(data, groups, sizes))
        return sizes[int(groups.measure(held_out, groups.training_weights[None]).argmax())]

    def learn_by_folds(
        self, data: Rankable, groups: TwoGroups, n_folds: int
    ) -> tuple[Ballot, Floats]:
        """The members of all inner folds as one ensemble, and the scores that they gave held out.

        That saves a further fit to all samples. `keep` must be a number.
        """
        self.seed_ = int(np.random.default_rng(self.random_state).integers(2**63))
        fits = self._fit_folds(
            data, groups, [int(self.keep)], self.n_members, self.n_trees, n_folds
        )
        ((members, count, held_out),) = fits
        return Ballot(members, count, self.vote), held_out

    def _cross_validate(
        self, data: Rankable, groups: TwoGroups, sizes: Sequence[int]
    ) -> list[Floats]:
        effort = (self.n_members, self.n_trees) if self.for_cut_off else _INNER_SIZE
        return [held_out for _, _, held_out in self._fit_folds(data, groups, sizes, *effort)]

    def _fit_folds(
        self,
        data: Rankable,
        groups: TwoGroups,
        sizes: Sequence[int],
        n_members: int,
        n_trees: int,
        n_folds: int = 5,
    ) -> Iterator[tuple[Members, int, Floats]]:
        """For each number kept: `n_members` for each inner fold, their count, and the held-out scores."""
        rng, is_case = np.random.default_rng([self.seed_, 1]), groups.is_case
        held_out = groups.inner_folds(rng, n_folds)
        # With too few subjects for folds no one is held out, and every score is zero.
        held_out = held_out if len(held_out) else np.zeros((1, len(is_case)), bool)
        shares = groups.training_weights
        draws = [
            undersample(is_case, shares * ~fold, n_members, self.replace, rng) for fold in held_out
        ]
        half = min(draw.shape[1] for draw in draws) // 2
        subsamples = np.vstack(
            [draw.reshape(n_members, 2, -1)[:, :, :half].reshape(-1, 2 * half) for draw in draws]
        )
        ranked = top_features(
            score_features(self.selector, data, is_case, subsamples, self.seed_), max(sizes)
        )
        wanted = np.repeat(held_out.T, n_members, axis=1)
        for size in sizes:
            columns = np.ascontiguousarray(ranked[:, :size])
            members = self._members(data.values, is_case, subsamples, columns, n_trees)
            margins = members.margins(data.values, wanted)
            yield members, len(subsamples), count_votes(margins, n_members, self.vote)

    @property
    def mean_rank_(self) -> Floats:
        return rankdata(-self.scores_, axis=1).mean(axis=0)

    @property
    def ranking_(self) -> Integers:
        return rankdata(self.mean_rank_, method="ordinal")

    @property
    def selection_frequency_(self) -> Floats:
        return np.bincount(self.columns_.ravel(), minlength=self.scores_.shape[1]) / self.n_members
