"""Representations of plain (frames, channels) arrays: distances, averages and classifiers."""

from sensors.lazy import lazy_exports

_MODULES = {
    "covariances": "CovarianceClassifier covariance covariance_hierarchy",
    "dtw": "DtwClassifier dtw_barycentre dtw_distance dtw_path",
    "embedding": "choose_delay choose_dimension delay_embedding",
    "families": "METHODS METRICS pairwise",
    "gram": "gram_distances gram_factor gram_mean",
    "grassmann": "grassmann_distances grassmann_exp grassmann_kernel grassmann_log grassmann_mean principal_angles",
    "hmm": "HiddenMarkovModel",
    "hmm_classifier": "HmmClassifier",
    "hmm_fitting": "fit_hmm",
    "lds": "fit_lds hankel martin_distances observability",
    "lds_classifier": "LdsClassifier",
    "lstm": "CausalLstm",
    "lstm_classifier": "LstmClassifier",
    "lstm_training": "initial_weights train_lstm",
    "lyapunov": "divergence_curve lyapunov_exponent",
    "phase": "PhaseClassifier shape_distribution",
    "spd": "spd_distances spd_exp spd_log spd_mean",
    "srvf": "srvf_align srvf_distance srvf_partial_distances srvf_transform",
    "srvf_classifier": "SrvfClassifier",
    "srvf_statistics": "srvf_geodesic srvf_mean srvf_pca",
}
_EXPORTS = {name: f"{__name__}.{module}" for module, names in _MODULES.items() for name in names.split()}
__all__, __getattr__, __dir__ = lazy_exports(__name__, _EXPORTS)
