"""The map of embedded clips, and their table."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from body4d.explore.descriptors import body_of
from body4d.explore.encoder import Embedding
from body4d.reports.page import Page, figure_text, paragraph
from body4d.skeleton.body import RATE
from body4d.temporal.clips import resize
from sensors.core.arrays import Array

_MOST_CLIPS, _FRAMES, _FEWEST_FOR_TSNE = 2000, 24, 30


def page_of(embedding: Embedding) -> Page:
    shown = np.arange(0, len(embedding.vectors), len(embedding.vectors) // _MOST_CLIPS + 1)
    clips, places = embedding.clips[shown], _flattened(embedding.vectors[shown]).round(3)
    labels = np.array([str(row.get("label") or "") for row in clips.rows])
    names = np.array([figure_text("/".join(Path(str(row["path"])).parts[-2:])) for row in clips.rows])
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": figure_text(label),
            "hoverinfo": "text+name",
            "marker": {"size": 9},
        }
        | {"x": places[own, 0], "y": places[own, 1], "text": names[own], "customdata": own}
        for label in np.unique(labels)
        for own in [np.flatnonzero(labels == label)]
    ]
    bodies = [body_of(clip).normalised() for clip in clips]
    figures = [np.round(100 * resize(body.offsets @ body.mean_facing, _FRAMES)) for body in bodies]
    content = {
        "traces": traces,
        "figures": figures,
        "seconds": [len(body.positions) / RATE for body in bodies],
        "bones": bodies[0].layout.bones,
    }
    about = "Each point is a clip. Near ones are similar movements; long distances mean little. Click one to play it."
    return Page(f"Map: {clips.name}", [paragraph(about, "quiet"), {"kind": "map", "map": content}])


def records_of(embedding: Embedding) -> Iterable[dict[str, Any]]:
    for row, vector in zip(embedding.clips.rows, embedding.vectors.astype(float).round(5).tolist(), strict=True):
        interval = {name: row[name] for name in ("start", "end") if row.get(name) is not None}
        yield {"path": row["path"], **interval, "vector": vector}


def _flattened(vectors: Array) -> Array:
    if len(vectors) < _FEWEST_FOR_TSNE:
        left, sizes, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
        return np.pad(left * sizes, [(0, 0), (0, 1)])[:, :2]
    from sklearn.manifold import TSNE

    # scikit-learn's own rate is at least 50, which scatters a small set.
    rate, perplexity = len(vectors) / 24, min(30, len(vectors) / 4)
    return TSNE(perplexity=perplexity, learning_rate=rate, max_iter=500, random_state=0).fit_transform(vectors)
