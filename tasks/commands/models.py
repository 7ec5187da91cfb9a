"""Opening the model that a command needs."""

from body4d.learning.model_file import load_model
from body4d.learning.recognizer import SequenceRecognizer
from sensors import InputError


def load_recognizer(path: str) -> SequenceRecognizer:
    model = load_model(path)
    if not isinstance(model, SequenceRecognizer):
        remedy = "give a model made by `body4d train`; one from `rehab fit` goes to `body4d rehab score`"
        raise InputError(f"holds a model of the kind {type(model).__name__}; {remedy}", path)
    return model
