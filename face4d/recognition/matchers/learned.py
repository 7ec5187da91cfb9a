"""Comparing heads by the vectors that a trained network gives them."""

from body4d.learning.identity import Template
from face4d.recognition.matchers.pairwise import Pairwise
from face4d.recognition.networks import embedding
from sensors.core.arrays import Array


class LearnedFeatures(Pairwise):
    """The cosine between two heads' vectors. `network` is a name in `face4d.recognition.networks.NETWORKS`."""

    def __init__(self, network: str) -> None:
        self.network = network

    def features(self, template: Template) -> Array:
        return embedding(self.network, template)

    def likeness(self, probe: Template, places: Array) -> Array:
        return self.features_[places] @ self.features(probe)
