"""A model's parts as a faceted hull."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from panda3d import core as p3d

from spacegod_env.core.cast import Cast, Model, Part
from spacegod_env.view.meshes import skin, solid, unit
from spacegod_env.view.palette import PAINTS

PATCHES = "bow", "stern", "starboard", "port", "keel", "dorsal"  # of a capital's shield
PLATING = np.array([0.85, 0.75, 0.6])  # about where a model's skin is, as shares of its half-sizes


def build_hull(model: Model, livery: np.ndarray, light: float = 1.0) -> p3d.NodePath:
    """In metres, in the hull's own frame."""
    hull, by_paint = p3d.NodePath("hull"), defaultdict(list)
    for part, sections in _placed(model):
        triangles, outward = _lofted(sections, part.corners)
        across = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
        by_paint[part.paint].append((triangles, unit(across * np.sign((across * outward).sum(-1, keepdims=True)))))
    for paint, parts in by_paint.items():
        faces, normals = map(np.concatenate, zip(*parts, strict=True))
        solid(hull, faces, normals, np.multiply(PAINTS.get(paint, livery), light))
    return hull


def halved(model: Model, end: int) -> Model:
    """What lies ahead of its middle, for an `end` of 1, or abaft it."""
    parts = []
    for part in model.parts:
        sections = np.array(part.sections)
        if (kept := sections[:, 0] * end > 0).any():
            cut = [np.interp(0.0, -sections[:, 0], column) for column in sections.T]
            sections = sections if kept.all() else np.vstack([sections[kept], cut][::end])
            parts.append(part.model_copy(update={"sections": sections.tolist()}))
    return model.model_copy(update={"parts": parts})


def half_sizes(cast: Cast) -> np.ndarray:
    """(seats, 3) along each hull's own axes."""
    sizes = [_half_size(model) for model in cast.models]
    return np.array([sizes[member.model] for member in cast.members])


def muzzles(model: Model) -> np.ndarray:
    """(guns, 3) in the hull's own frame."""
    return np.asarray(np.reshape([gun.place for gun in model.guns], (-1, 3)) * _half_size(model) * [1, *PLATING[1:]])


def patch_at(point: np.ndarray) -> int:
    """The one of PATCHES that covers a point of the hull, drawn as a sphere."""
    axis = int(np.abs(point).argmax())
    return 2 * axis + int(point[axis] < 0)


def _half_size(model: Model) -> np.ndarray:
    return np.array([model.length / 2, model.beam / 2, model.beam / 2])


def nozzles(model: Model) -> np.ndarray:
    """(drives, 4): where each plume begins, and its radius."""
    ends = [[*sections[-1, :3], sections[-1, 3:].min()] for part, sections in _placed(model) if part.paint == "drive"]
    return np.reshape(ends, (-1, 4))


def _placed(model: Model) -> Iterator[tuple[Part, np.ndarray]]:
    """Each part and its sections in metres, twice if it is mirrored."""
    for part in model.parts:
        sections = np.array(part.sections) * [model.length / 2, *[model.beam / 2] * 4]
        yield part, sections
        if part.mirrored:
            yield part, sections * [1, -1, 1, 1, 1]


def _lofted(sections: np.ndarray, corners: int) -> tuple[np.ndarray, np.ndarray]:
    """Triangles (faces, 3, 3), and for each a direction that leads out of the part."""
    # A section with no size closes each end.
    closed = np.vstack([sections[0] * [1, 1, 1, 0, 0], sections, sections[-1] * [1, 1, 1, 0, 0]])
    angles = np.linspace(0, 2 * np.pi, corners + 1) + (np.pi / corners if corners >= 8 else 0.0)
    around = np.stack([closed[:, 3:4] * np.cos(angles), closed[:, 4:5] * np.sin(angles)], axis=-1)
    outward = np.concatenate([np.zeros_like(around[..., :1]), around], axis=-1)
    triangles = skin(closed[:, None, :3] + outward).reshape(-1, 3, 3)
    outward[0, :, 0], outward[-1, :, 0] = 1.0, -1.0
    return triangles, skin(outward).reshape(-1, 3, 3).mean(axis=1)
