from body4d.learning.splits import make_splits
from sensors import SequenceDataset


def rows(**columns):
    return SequenceDataset.from_sequences([None] * 4, **columns)


def test_a_column_of_folds_is_found_as_its_header_spells_it():
    assert len(make_splits(rows(label="abab", cv_fold="1122"), "CV Fold").folds) == 2


def test_scores_that_the_classes_make_meaningless_are_pointed_out():
    assert "no example of (b)" in make_splits(rows(label="aaab", subject="1122")).warnings[0]
    assert "only one class" in make_splits(rows(label="aaaa", subject="1122")).warnings[0]
    assert not make_splits(rows(label="abab", subject="1122")).warnings
