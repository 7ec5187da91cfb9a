"""Re-identification on KGBD: one walk left out, people whom nothing was learned from, and a tilted camera.

Settings were chosen on the odd-numbered people. The even-numbered ones served only to report.
"""

import numpy as np
from common import dataset, print_header, print_row
from scipy.spatial.transform import Rotation
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier

from body4d.learning.identity.matcher import Matcher, subset
from body4d.reid import GaitModality, evaluate_reid
from sensors.core.arrays import lengths, unit

walks, modality = dataset("kgbd"), GaitModality()
templates = [modality.template(walk) for walk in walks]
people = np.unique(walks.subjects.astype(str), return_inverse=True)[1]
turn, takes = np.concatenate([np.arange(count) for count in np.bincount(people)]), np.bincount(people)[people]
even = people % 2 == 1


def percent(share):
    return f"{100 * np.mean(share):.1f}"


def pick(rows):
    return [templates[row] for row in rows]


def enrolled_walks(count, draw):
    return (turn - draw) % takes < np.minimum(count, takes - 1)


result = evaluate_reid(walks, templates=templates)
print_header("One walk left out, 164 people", "Rank-1", "Rank-5", "mAP", "EER")
for cue, trials in {"together": result.trials, **result.cues}.items():
    print_row(
        cue, *map(percent, (trials.rank1, trials.cmc(5)[-1], trials.mean_average_precision, trials.equal_error_rate))
    )
starts, ends = np.array(walks[0].layout.bones).T
bones = [lengths(walk.positions[:, ends] - walk.positions[:, starts]) for walk in walks]
limbs = np.array([np.append(np.nanmean(frames, axis=0), np.nanstd(frames, axis=0)) for frames in bones])
for name, peer in {"1-NN": KNeighborsClassifier(1), "LDA": LinearDiscriminantAnalysis()}.items():
    hits = [peer.fit(limbs[g], people[g]).predict(limbs[p]) == people[p] for g, p in result.splits.folds]
    print_row(f"mean and spread of limb lengths, {name}", percent(np.concatenate(hits)), "", "", "")
probe_is_even = np.isin(result.probes.subjects, walks.subjects[even])
print(f"\nRank-1 interval {percent(result.interval[0])} to {percent(result.interval[1])}.", end=" ")
print(f"Even-numbered people alone: {percent(result.trials.ranks[probe_is_even] == 1)}.")
print(f"Named {percent(result.open_set.true_accepts)}; strangers accepted {percent(result.open_set.false_accepts)}.\n")

print_header("Rank-1 of the 82 even-numbered people", "1 walk enrolled", "2 walks")
others = modality.comparison("default").members[0][1].fit(*subset(templates, people, np.flatnonzero(~even))[:2])
own, borrowed = {1: [], 2: []}, {1: [], 2: []}
for count in own:
    for draw in range(5):
        chosen = enrolled_walks(count, draw)
        gallery, codes, names = subset(templates, people, np.flatnonzero(even & chosen))
        probes = np.flatnonzero(even & ~chosen)
        scores = Matcher.of(modality, "default").fit(gallery, codes).scores(pick(probes))
        own[count] += list(names[scores.argmax(axis=1)] == people[probes])
        centres = unit(np.eye(len(names))[codes].T @ others.transform(gallery))
        borrowed[count] += list(names[(others.transform(pick(probes)) @ centres.T).argmax(axis=1)] == people[probes])
print_row("learned from their enrolled walks, as a gallery does", *map(percent, own.values()))
print_row("learned from the other 82 people only", *map(percent, borrowed.values()))

print()
print_header("Rank-1 of the 82 even-numbered people, one walk enrolled", "As recorded", "Probes tilted by 20 degrees")
tilt, hits = Rotation.from_euler("x", 20, degrees=True).as_matrix(), ([], [])
tilted = {
    row: modality.template(walks[row].replace(positions=walks[row].positions @ tilt))
    for row in np.flatnonzero(even).tolist()
}
for draw in range(5):
    chosen = enrolled_walks(1, draw)
    gallery, codes, names = subset(templates, people, np.flatnonzero(even & chosen))
    matcher, probes = Matcher.of(modality, "default").fit(gallery, codes), np.flatnonzero(even & ~chosen)
    for found, source in zip(hits, (templates, tilted), strict=True):
        found += list(names[matcher.scores([source[row] for row in probes]).argmax(axis=1)] == people[probes])
print_row("levelled", *map(percent, hits))
