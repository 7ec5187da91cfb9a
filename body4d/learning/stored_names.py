"""The identifiers under which model files and galleries hold classes and attributes.

An identifier never changes. To rename or move a class, change only the right-hand side here. To rename a stored
attribute or parameter, list its identifier in `ATTRIBUTES`.
"""

from pkgutil import resolve_name
from typing import Any

from body4d.temporal.families import METHODS
from sensors.core.errors import InputError

# The only classes that a file can name, besides the representations that the user has registered.
CLASSES = {
    "SurfaceRecognizer": "body4d.shape.recognizer:SurfaceRecognizer",
    "SurfaceViews": "body4d.shape.recognizer:SurfaceViews",
    "NearestVector": "body4d.shape.search:NearestVector",
    "ActionRecognizer": "body4d.action:ActionRecognizer",
    "FusedViews": "body4d.depth.fusion:FusedViews",
    "DepthViews": "body4d.depth.views:DepthViews",
    "EmotionRecognizer": "body4d.emotion.recognizer:EmotionRecognizer",
    "EmotionViews": "body4d.emotion.recognizer:EmotionViews",
    "CycleViews": "body4d.gait.recognizer:CycleViews",
    "GaitRecognizer": "body4d.gait.recognizer:GaitRecognizer",
    "Fusion": "body4d.learning.identity.comparisons:Fusion",
    "SequenceComparison": "body4d.learning.identity.comparisons:SequenceComparison",
    "Matcher": "body4d.learning.identity.matcher:Matcher",
    "Discriminant": "body4d.learning.identity.vectors:Discriminant",
    "Closeness": "body4d.learning.identity.vectors:MahalanobisScore",
    "MomentClassifier": "body4d.learning.moments:MomentClassifier",
    "WindowScorer": "body4d.learning.online.scorer:WindowScorer",
    "OpenSetModel": "body4d.learning.open_set:OpenSetModel",
    "HandViews": "body4d.skeleton.hands.views:HandViews",
    "SequenceRecognizer": "body4d.learning.recognizer:SequenceRecognizer",
    "SequenceRegressor": "body4d.regression.regressor:SequenceRegressor",
    "Pattern": "body4d.rehab.repetitions.template:MovementTemplate",
    "ExerciseScorer": "body4d.rehab.scorer:ExerciseScorer",
    "Aligner": "body4d.rehab.scoring.alignment:Aligner",
    "Limits": "body4d.rehab.scoring.limits:Limits",
    "Band": "body4d.rehab.scoring.normative_band:NormativeBand",
    "Judge": "body4d.rehab.scoring.quality_model:QualityModel",
    "Reference": "body4d.rehab.scoring.reference:Reference",
    "SkeletonViews": "body4d.skeleton.views:SkeletonViews",
    "DtwClassifier": "body4d.temporal.dtw.classifier:DtwClassifier",
    "GcnClassifier": "body4d.temporal.gcn.classifier:GcnClassifier",
    "HmmClassifier": "body4d.temporal.hmm.classifier:HmmClassifier",
    "LdsClassifier": "body4d.temporal.lds.classifier:LdsClassifier",
    "LstmClassifier": "body4d.temporal.lstm.classifier:LstmClassifier",
    "PhaseClassifier": "body4d.temporal.phase.classifier:PhaseClassifier",
    "CovarianceClassifier": "body4d.temporal.spd.covariances:CovarianceClassifier",
    "SrvfClassifier": "body4d.temporal.srvf.classifier:SrvfClassifier",
    "ExpressionRecognizer": "face4d.expression.recognizer:ExpressionRecognizer",
    "FaceViews": "face4d.expression.views:FaceViews",
    "CanonicalForms": "face4d.recognition.matchers.canonical:CanonicalForms",
    "Shortlist": "face4d.recognition.matchers.cascade:Cascade",
    "ElasticCurves": "face4d.recognition.matchers.elastic:ElasticCurves",
    "GridDistance": "face4d.recognition.matchers.grid_distance:GridDistance",
    "ColourCascade": "face4d.recognition.matchers.cascade:ColourCascade",
    "Reordered": "face4d.recognition.matchers.cascade:Reordered",
    "LearnedFeatures": "face4d.recognition.matchers.learned:LearnedFeatures",
    "ColourDistance": "face4d.recognition.matchers.colour:ColourDistance",
    "ColourEvidence": "face4d.recognition.matchers.colour:ColourEvidence",
    "RegionIcp": "face4d.recognition.matchers.region_icp:RegionIcp",
    "RigidIcp": "face4d.recognition.matchers.region_icp:RigidIcp",
    "Subspace": "face4d.recognition.matchers.subspaces:Subspace",
    "CurvatureMaps": "face4d.recognition.matchers.texture:CurvatureMaps",
    "LocalPatterns": "face4d.recognition.matchers.texture:LocalPatterns",
    "IndependentComponents": "face4d.recognition.matchers.subspaces:IndependentComponents",
    "GaborJets": "face4d.recognition.matchers.gabor:GaborJets",
    "EmbeddedHmm": "face4d.recognition.matchers.embedded_hmm:EmbeddedHmm",
    "MeshPatterns": "face4d.recognition.matchers.mesh_features:MeshPatterns",
    "MeshKeypoints": "face4d.recognition.matchers.mesh_features:MeshKeypoints",
}
# For each class, the attributes and parameters whose names in the code differ from their identifiers.
ATTRIBUTES = {
    "Reference": {"pattern_": "template_", "judge_": "quality_model_"},
    "Band": {"wobble_": "unsteadiness_", "wobble_spread_": "unsteadiness_spread_"},
}
_IDENTIFIERS = {target: identifier for identifier, target in CLASSES.items()}


def identifier_of(kind: type) -> str:
    known = _IDENTIFIERS.get(f"{kind.__module__}:{kind.__name__}")
    if identifier := known or next((name for name, entry in METHODS.items() if entry is kind), None):
        return identifier
    raise InputError(f"a {kind.__name__} cannot be saved, since it is neither body4d's own nor registered")


def class_of(identifier: Any) -> type:
    if identifier in CLASSES:
        return resolve_name(CLASSES[identifier])
    if isinstance(registered := METHODS.get(identifier), type):
        return registered
    raise InputError(f"holds a {str(identifier)[:60]!r}, which this body4d does not know; upgrade, or register it")


def to_stored(identifier: str, values: dict[str, Any]) -> dict[str, Any]:
    stored = {name: key for key, name in ATTRIBUTES.get(identifier, {}).items()}
    return {stored.get(name, name): value for name, value in values.items()}


def from_stored(identifier: str, values: dict[str, Any]) -> dict[str, Any]:
    return {ATTRIBUTES.get(identifier, {}).get(key, key): value for key, value in values.items()}


def stored_repr(value: Any) -> str:
    """An estimator's `repr` in stored names, by which a gallery knows whether its cached model still applies."""
    if hasattr(value, "get_params"):
        identifier = identifier_of(type(value))
        settings = to_stored(identifier, value.get_params(deep=False))
        return f"{identifier}({', '.join(f'{key}={stored_repr(item)}' for key, item in settings.items())})"
    if isinstance(value, list) or (isinstance(value, tuple) and len(value) > 1):
        items = ", ".join(map(stored_repr, value))
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    return repr(value)
