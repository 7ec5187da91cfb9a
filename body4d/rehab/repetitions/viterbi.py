"""The best path through a few states. With so few states and steps, plain Python is quicker than NumPy."""

from collections.abc import Sequence
from operator import add

Scores = Sequence[float]


def viterbi(
    first: Scores, transitions: Sequence[Sequence[Scores]], emissions: Sequence[Scores], last: Scores
) -> list[int]:
    """The state at each step on the path with the highest total score.

    Args:
        first, last: (states,) the score of starting in each, and of ending in each.
        transitions: (steps - 1, states, states) the score of going from one state to another.
        emissions: (steps, states) the score of each step's observation in each state.
    """
    scores, sources = list(map(add, first, emissions[0])), []
    for transition, emission in zip(transitions, emissions[1:], strict=True):
        reached = [list(map(add, scores, column)) for column in zip(*transition, strict=True)]
        sources.append([ways.index(max(ways)) for ways in reached])
        scores = list(map(add, map(max, reached), emission))
    scores = list(map(add, scores, last))
    path = [scores.index(max(scores))]
    for source in reversed(sources):
        path.append(source[path[-1]])
    return path[::-1]
