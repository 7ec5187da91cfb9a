"""Comparing heads by the vectors that a trained network gives them."""

from body4d.learning.identity import Template
from body4d.learning.identity.modality import memo_of
from face4d.recognition.matchers.pairwise import Pairwise
from face4d.recognition.networks import embedding
from sensors.core.arrays import Array


class LearnedFeatures(Pairwise):
    """The cosine between two heads' vectors. `network` is a name in `face4d.recognition.networks.NETWORKS`."""

    def __init__(self, network: str) -> None:
        self.network = network

    def features(self, template: Template) -> Array:
        if self.network not in (known := memo_of(template, type(self))):
            known[self.network] = embedding(self.network, template)
        return known[self.network]

    def likeness(self, probe: Template, places: Array) -> Array:
        return self.features_[places] @ self.features(probe)
