from .cleaning import Gap as Gap
from .cleaning import clean as clean
from .cleaning import fill_gaps as fill_gaps
from .cleaning import filter_by_confidence as filter_by_confidence
from .cleaning import find_gaps as find_gaps
from .swaps import repair_swaps as repair_swaps
from .views import VIEWS as VIEWS
from .views import SkeletonViews as SkeletonViews
