"""How often strangers are accepted, and enrolled people named, in face galleries of several sizes."""

from collections import Counter
from contextlib import suppress

import numpy as np
from common import print_header, print_row

from body4d.learning.identity.matcher import Matcher, subset
from face4d.recognition.gallery import FaceModality
from sensors import InputError

# The people in a gallery, and how many such galleries are drawn.
SIZES = {1: 20, 2: 10, 5: 6, 10: 4, 20: 4}
MOST_STRANGERS = 60


def templates_of(recordings):
    """A refused recording has an empty template, and counts as a miss."""
    templates = []
    for recording in recordings:
        templates.append({})
        with suppress(InputError):
            templates[-1] = FaceModality().template(recording)
    return templates


def rates(templates, people, enrolled, size, draws):
    """Also tells how many of the false accepts are between the two people who are most often mistaken."""
    rng, usable = np.random.default_rng(size), np.array([bool(template) for template in templates])
    order = np.concatenate([rng.permutation(people.max() + 1) for _ in range(draws)])
    named, mistaken, searches = [], Counter(), 0
    for chosen in order[: size * draws].reshape(draws, size) if size < 8 else order.reshape(draws, -1)[:, :size]:
        inside = np.isin(people, chosen)
        if not len(gallery := np.flatnonzero(inside & enrolled & usable)):
            continue
        kept, codes, names = subset(templates, people, gallery)
        matcher = Matcher.learn(FaceModality(), "default", kept, codes)
        known, strangers = np.flatnonzero(inside & ~enrolled), rng.permutation(np.flatnonzero(~inside))[:MOST_STRANGERS]
        scores = matcher.scores([templates[place] for place in (*known, *strangers)])
        answers = np.where(scores.max(axis=1) > matcher.search_threshold_, names[scores.argmax(axis=1)], -1)
        named += list(answers[: len(known)] == people[known])
        mistaken.update(
            frozenset(pair) for pair in zip(people[strangers], answers[len(known) :], strict=True) if pair[1] >= 0
        )
        searches += len(strangers)
    one_pair = f", {most} by one pair" if (most := max(mistaken.values(), default=0)) > 2 else ""
    return f"{np.mean(named):.0%}; {mistaken.total()} of {searches}{one_pair}"


def print_strangers(searches, sizes=SIZES):
    """`searches` has, for each name, the templates, their people, and which of them are for enrolling."""
    print("\nEnrolled people named; strangers accepted\n")
    print_header("People enrolled", *searches)
    for size, draws in sizes.items():
        print_row(size, *(rates(*search, size, draws) for search in searches.values()))
