"""Many random forests, grown in one kernel call.

Breiman's forest: bootstrap samples, Gini splits among sqrt(features) candidates, pure leaves.
Each feature is sorted once per forest. A node then marks its rows in a bit set, by their rank on
the candidate feature, and reads them back in sorted order by counting trailing zeros.
"""

from typing import Any

import numpy as np
from numba import boolean, uint64
from numba.extending import intrinsic

from omisig.core.arrays import Floats, Integers, Mask
from omisig.core.jit import inner_kernel, kernel
from omisig.operations.votes import Forests

_CELLS_AT_ONCE = 1 << 21
_NODE_FIELDS = (np.uint32, np.uint32, np.float64)
_ONE, _SIX, _HALF_WORD = np.uint64(1), np.uint64(6), np.uint64(32)
_BIT_IN_WORD, _LOW_HALF = np.uint64(63), np.uint64(0xFFFFFFFF)
_PLACE_BITS = np.uint64((1 << 20) - 1)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def grow_forests(
    values: Floats, is_case: Mask, subsamples: Integers, columns: Integers, seed: int, n_trees: int
) -> Forests:
    """One forest for each row of `subsamples`, on the features in that row of `columns`."""
    n_members, size = subsamples.shape
    seeds: Any = np.random.default_rng(seed).integers(2**64, size=n_members, dtype=np.uint64)
    step = max(1, _CELLS_AT_ONCE // (size * max(n_trees, columns.shape[1])))
    parts, n_nodes = [], 0
    for start in range(0, n_members, step):
        part = slice(start, start + step)
        cells = values.take(subsamples[part, None, :] * values.shape[1] + columns[part, :, None])
        order = cells.argsort(axis=2).astype(np.uint32)
        cells.sort(axis=2)
        labels = is_case[subsamples[part]]
        roots = np.empty((len(cells), n_trees), np.int64)
        nodes = [np.empty(roots.size * 2 * size, kind) for kind in _NODE_FIELDS]
        used = _grow(cells, order, labels, columns[part], seeds[part], roots, *nodes)
        parts.append((roots + n_nodes, *(field[:used] for field in nodes)))
        n_nodes += used
    return Forests(*map(np.concatenate, zip(*parts, strict=True)))


def _count_trailing_zeros(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(boolean, True))

    return uint64(uint64), generate


_trailing_zeros: Any = intrinsic(_count_trailing_zeros)


@kernel
def _below(state: np.uint64, bound: int) -> np.uint64:
    """A number under `bound` from SplitMix64, whose state the caller advances."""
    mixed = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((mixed >> _HALF_WORD) * np.uint64(bound)) >> _HALF_WORD


@inner_kernel
def _bootstrap(state: np.uint64, unit: Integers, tally: Integers) -> np.uint64:
    """Draws as many rows as there are, advancing `state` once for each. Returns their total tally."""
    total = np.uint64(0)
    for row in range(len(tally)):
        tally[row] = 0
    for _ in range(len(tally)):
        state += _GOLDEN
        drawn = _below(state, len(tally))
        tally[drawn] += unit[drawn]
        total += unit[drawn]
    return total


@inner_kernel
def _list_drawn(tally: Integers, rows: Integers) -> np.uint64:
    count = np.uint64(0)
    for row in range(len(tally)):
        rows[count] = row
        count += np.uint64(tally[row] != 0)
    return count


# Each of the next three sets `places` to the rising ranks, on one feature, of rows[start:stop].


@inner_kernel
def _sort_in_one_word(
    rank: Integers, feature: int, rows: Integers, start: int, stop: int, places: Integers
) -> None:
    word = np.uint64(0)
    for at in range(start, stop):
        word |= _ONE << np.uint64(rank[feature, rows[at]])
    for at in range(stop - start):
        places[at] = _trailing_zeros(word)
        word &= word - _ONE


@inner_kernel
def _sort_in_two_words(
    rank: Integers, feature: int, rows: Integers, start: int, stop: int, places: Integers
) -> None:
    """These still stay in registers."""
    word = upper = np.uint64(0)
    for at in range(start, stop):
        spot = np.uint64(rank[feature, rows[at]])
        word |= (_ONE - (spot >> _SIX)) << (spot & _BIT_IN_WORD)
        upper |= (spot >> _SIX) << (spot & _BIT_IN_WORD)
    for at in range(stop - start):
        places[at] = _trailing_zeros(word) if word else np.uint64(64) + _trailing_zeros(upper)
        upper &= upper - np.uint64(word == 0)
        word &= word - _ONE


@inner_kernel
def _sort_in_words(
    rank: Integers,
    feature: int,
    rows: Integers,
    start: int,
    stop: int,
    places: Integers,
    words: Integers,
    used_words: Integers,
) -> None:
    """`used_words` has a bit for each of `words` that is not zero. Both start and end all zero."""
    count = np.uint64(0)
    for at in range(start, stop):
        spot = np.uint64(rank[feature, rows[at]])
        index = spot >> _SIX
        words[index] |= _ONE << (spot & _BIT_IN_WORD)
        used_words[index >> _SIX] |= _ONE << (index & _BIT_IN_WORD)
    for group in range(len(used_words)):
        used, used_words[group] = used_words[group], 0
        while used:
            index = (np.uint64(group) << _SIX) + _trailing_zeros(used)
            word, words[index] = words[index], 0
            while word:
                places[count] = (index << _SIX) + _trailing_zeros(word)
                count += _ONE
                word &= word - _ONE
            used &= used - _ONE


@inner_kernel
def _best_cut(
    ordered: Floats,
    order: Integers,
    member: int,
    feature: int,
    places: Integers,
    count: int,
    tally: Integers,
    total: np.uint64,
    lefts: Integers,
) -> np.uint64:
    """The best gain and its place in one integer, so that a plain maximum finds both; 0 for none.

    `lefts` gets the tally to the left of each place.
    """
    weight, cases = np.int64(total & _LOW_HALF), np.int64(total >> _HALF_WORD)
    left, below, top = np.uint64(0), places[0], np.uint64(0)
    for at in range(_ONE, count):
        above = places[at]
        left += tally[order[member, feature, below]]
        left_weight = np.int64(left & _LOW_HALF)
        excess = np.int64(left >> _HALF_WORD) * weight - left_weight * cases
        gain = np.float64(excess) ** 2 / (left_weight * (weight - left_weight))
        key = (np.float64(gain).view(np.uint64) | _PLACE_BITS) - at
        rises = ordered[member, feature, below] != ordered[member, feature, above]
        top, lefts[at], below = max(top, key * np.uint64(rises)), left, above
    return top


@inner_kernel
def _partition(
    rank: Integers, feature: int, highest: int, rows: Integers, start: int, stop: int
) -> Any:
    """Moves the rows that rank no higher to the front, and returns where the others start."""
    middle: Any = start
    for at in range(start, stop):
        moving = rows[at]
        rows[at], rows[middle] = rows[middle], moving
        middle += np.uint64(rank[feature, moving] <= highest)
    return middle


@kernel
def _grow(
    ordered: Floats,
    order: Integers,
    labels: Mask,
    columns: Integers,
    seeds: Integers,
    roots: Integers,
    feature: Integers,
    jump: Integers,
    threshold: Floats,
) -> np.uint64:
    """Fills the last four arrays, and returns the number of nodes.

    `ordered` and `order` are members by features by rows: sorted values and their rows.
    """
    n_members, n_features, size = ordered.shape
    n_candidates, n_trees = max(1, int(np.sqrt(n_features))), roots.shape[1]
    rank = np.empty((n_features, size), np.uint32)
    # A row's bootstrap count sits in the low half of a word and, for a case, in the high half too.
    tally, unit = np.empty(size, np.uint64), np.empty(size, np.uint64)
    rows, places = np.empty(size + 1, np.uint32), np.empty(size, np.uint32)
    lefts = np.empty(size, np.uint64)
    words = np.zeros((size + 63) // 64, np.uint64)
    used_words = np.zeros((len(words) + 63) // 64, np.uint64)
    stack, pool = np.empty((size + 1, 4), np.uint64), np.empty(n_features, np.uint32)
    n_nodes = np.uint64(0)
    for member in range(n_members):
        state = seeds[member]
        for f in range(n_features):
            pool[f] = f
            for place in range(size):
                rank[f, order[member, f, place]] = place
        for row in range(size):
            unit[row] = _ONE + (np.uint64(labels[member, row]) << _HALF_WORD)
        for tree in range(n_trees):
            total = _bootstrap(state, unit, tally)
            state += np.uint64(size) * _GOLDEN
            stop = _list_drawn(tally, rows)
            roots[member, tree] = n_nodes
            stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = n_nodes, 0, stop, total
            jump[n_nodes], feature[n_nodes] = 0, 0
            threshold[n_nodes] = (total >> _HALF_WORD) / size
            n_nodes += _ONE
            depth = np.uint64(0 < np.int64(total >> _HALF_WORD) < size)
            while depth:
                depth -= _ONE
                node, start = stack[depth, 0], stack[depth, 1]
                stop, total = stack[depth, 2], stack[depth, 3]
                weight, cases = np.int64(total & _LOW_HALF), np.int64(total >> _HALF_WORD)
                # No candidate can beat a split that leaves both sides pure.
                perfect_gain = cases * (weight - cases) * (1 - 1e-9)
                best_gain, best_feature = -1.0, np.uint32(0)
                best_left, best_below, best_above = np.uint64(0), np.uint32(0), np.uint32(0)
                for turn in range(n_features):
                    if best_gain >= (0.0 if turn >= n_candidates else perfect_gain):
                        break
                    state += _GOLDEN
                    pick = np.uint64(turn) + _below(state, n_features - turn)
                    candidate = pool[pick]
                    pool[pick], pool[turn] = pool[turn], candidate

                    if size <= 64:
                        _sort_in_one_word(rank, candidate, rows, start, stop, places)
                    elif size <= 128:
                        _sort_in_two_words(rank, candidate, rows, start, stop, places)
                    else:
                        _sort_in_words(
                            rank, candidate, rows, start, stop, places, words, used_words
                        )
                    top = _best_cut(
                        ordered, order, member, candidate, places, stop - start, tally, total, lefts
                    )
                    cut = _PLACE_BITS - (top & _PLACE_BITS)
                    gain = np.uint64(top & ~_PLACE_BITS).view(np.float64)
                    if top and gain > best_gain:
                        best_gain, best_feature, best_left = gain, candidate, lefts[cut]
                        best_below, best_above = places[cut - _ONE], places[cut]
                if best_gain < 0:  # The rows are identical, so the node stays a mixed leaf.
                    continue

                middle = _partition(rank, best_feature, best_below, rows, start, stop)
                low = ordered[member, best_feature, best_below]
                high = ordered[member, best_feature, best_above]
                threshold[node] = (low + high) / 2 if (low + high) / 2 < high else low
                feature[node], jump[node] = columns[member, best_feature], n_nodes - node
                for side in range(2):
                    share = total - best_left if side else best_left
                    weight, cases = np.int64(share & _LOW_HALF), np.int64(share >> _HALF_WORD)
                    jump[n_nodes], feature[n_nodes], threshold[n_nodes] = 0, 0, cases / weight
                    stack[depth, 0], stack[depth, 3] = n_nodes, share
                    stack[depth, 1] = middle if side else start
                    stack[depth, 2] = stop if side else middle
                    depth += np.uint64((cases > 0) & (cases < weight))
                    n_nodes += _ONE
    return n_nodes
