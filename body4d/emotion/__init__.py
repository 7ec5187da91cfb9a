"""Recognising emotion from posture and movement."""

from body4d.emotion.importance import CueStudy, study_cues
from body4d.emotion.recognizer import EmotionRecognizer

__all__ = ["CueStudy", "EmotionRecognizer", "study_cues"]
