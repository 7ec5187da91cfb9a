"""Learning from views: recognisers, evaluation and model files. Nothing here knows of bodies or faces."""

from body4d.learning.evaluation import Evaluation, evaluate
from body4d.learning.model_file import load_model, save_model
from body4d.learning.recognizer import SequenceRecognizer
from body4d.learning.views import Views

__all__ = ["Evaluation", "SequenceRecognizer", "Views", "evaluate", "load_model", "save_model"]
