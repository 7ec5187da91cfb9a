"""High-dynamic-range pictures, as recent phones record them, brought to the range that the trackers were trained on."""

import gc
from typing import Any

import av

# FFmpeg's numbers for the PQ and HLG transfer functions.
_HDR_TRANSFERS = (16, 18)
# This keeps diffuse white at white and clips what is brighter. FFmpeg's perceptual intent darkens the whole person.
_TO_SDR = "out_transfer=bt709:out_primaries=bt709:intent=relative_colorimetric:flags=area"


class ToneMapper:
    """Scales the pictures of one video to RGB bytes of standard range, whatever their own range."""

    def __init__(self) -> None:
        self._scaler = av.video.reformatter.VideoReformatter()
        # FFmpeg takes seconds to build its colour table, so the filter is kept while the pictures stay alike.
        self._graph: Any = None
        self._built_for: tuple[Any, ...] = ()

    def rgb(self, picture: Any, width: int, height: int) -> Any:
        if picture.color_trc not in _HDR_TRANSFERS:
            return self._scaler.reformat(picture, width, height, "rgb24", interpolation="AREA", threads=1).to_ndarray()
        if self._built_for != (wanted := (picture.width, picture.height, picture.format.name, width, height)):
            self._built_for, self._graph = wanted, av.filter.Graph()
            self._graph.link_nodes(
                self._graph.add_buffer(
                    None, picture.width, picture.height, picture.format, time_base=picture.time_base
                ),
                self._graph.add("scale", f"w={width}:h={height}:{_TO_SDR}"),
                self._graph.add("format", "rgb24"),
                self._graph.add("buffersink"),
            ).configure()
        self._graph.push(picture)
        return self._graph.pull().to_ndarray()

    def close(self) -> None:
        """PyAV's filter is a reference cycle with threads. A forked process that collected it would hang on them."""
        if self._graph is not None:
            self._built_for, self._graph = (), None
            gc.collect()
