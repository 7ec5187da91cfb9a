"""The colour of a textured or vertex-coloured scan, as a picture."""

import numpy as np
from scipy.ndimage import gaussian_filter

from body4d.surface.raster import rasterise
from face4d.detection.pictures import ScanPicture
from sensors import Surface
from sensors.core.arrays import Array
from sensors.core.colour import Texture

# A texture is usually much finer than the view, so it is sampled this many times along each side of a pixel.
_SUPERSAMPLING = 2
# The metres behind the nearest surface from which a point is hidden.
_HIDDEN = 0.006


def render_colour(scan: Surface, colour: Array | Texture, view: ScanPicture) -> tuple[Array, float]:
    """Draw the colour of a scan.

    Args:
        scan: a mesh or a cloud.
        colour: the (vertices, 3) RGB bytes, or the texture.
        view: a depth picture of this scan.

    Returns:
        The (height, width, 3) picture of the same view, black where nothing is hit, and the pixels between the
        vertices whose colours it shows. That is 0 for a texture.
    """
    pixels, depths = view.camera.project(scan.points * view.zoom)
    if isinstance(colour, Texture):
        return _mesh(pixels, depths, scan.triangles, colour, view.depth.shape), 0.0
    seen = np.flatnonzero(((pixels > -0.5) & (pixels < np.subtract(view.depth.shape[::-1], 0.5))).all(axis=1))
    cells = np.ravel_multi_index(tuple(np.rint(pixels[seen, ::-1]).astype(int).T), view.depth.shape)
    in_front = depths[seen] < view.depth.ravel()[cells] + _HIDDEN
    spacing = float(np.sqrt(np.isfinite(view.depth).sum() / max(in_front.sum(), 1)))
    if len(scan.triangles):
        return _mesh(pixels, depths, scan.triangles, colour, view.depth.shape), spacing
    return _cloud(cells[in_front], colour[seen[in_front]], np.isfinite(view.depth), spacing), spacing


def _mesh(pixels: Array, depths: Array, triangles: Array, colour: Array | Texture, size: tuple[int, ...]) -> Array:
    height, width = size
    fine = np.c_[(pixels + 0.5) * _SUPERSAMPLING - 0.5, -depths]
    _, hit, weights = rasterise(fine, triangles, (height * _SUPERSAMPLING, width * _SUPERSAMPLING))
    picture, drawn = np.zeros(weights.shape), hit >= 0
    if isinstance(colour, Texture):
        picture[drawn] = colour.sample(hit[drawn], weights[drawn])
    else:
        picture[drawn] = np.einsum("nc,nci->ni", weights[drawn], colour[triangles[hit[drawn]]])
    return picture.reshape(height, _SUPERSAMPLING, width, _SUPERSAMPLING, 3).mean(axis=(1, 3))


def _cloud(cells: Array, colours: Array, covered: Array, spacing: float) -> Array:
    """Normalised convolution, just wide enough to close the gaps between the points."""
    sums = np.dstack([np.bincount(cells, values, covered.size).reshape(covered.shape) for values in (*colours.T, None)])
    sums = gaussian_filter(sums, max(0.5 * spacing, 0.5), axes=(0, 1))
    return np.where(covered[..., None], sums[..., :3] / np.maximum(sums[..., 3:], 1e-12), 0)
