"""Arrays of vertices as Panda3D geometry. All of it is fixed-function, so the software renderer draws the same."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from panda3d import core as p3d

QUAD = [0, 1, 2, 0, 2, 3]  # the corners of its two triangles
EXTRAS = {"normal": (3, p3d.Geom.C_normal), "texcoord": (2, p3d.Geom.C_texcoord)}  # a column after place and colour


@cache
def _format(extra: str | None) -> p3d.GeomVertexFormat:
    columns = p3d.GeomVertexArrayFormat()
    columns.add_column("vertex", 3, p3d.Geom.NT_float32, p3d.Geom.C_point)
    columns.add_column("color", 4, p3d.Geom.NT_float32, p3d.Geom.C_color)
    if extra is not None:
        columns.add_column(extra, EXTRAS[extra][0], p3d.Geom.NT_float32, EXTRAS[extra][1])
    return p3d.GeomVertexFormat.register_format(columns)


def painted(points: np.ndarray, colours: ArrayLike, opacity: ArrayLike = 1.0) -> np.ndarray:
    """(vertices, 7) from points (..., 3), and colours and opacities that broadcast to them."""
    vertices = np.empty((*points.shape[:-1], 7), np.float32)
    vertices[..., :3], vertices[..., 3:6], vertices[..., 6] = points, np.clip(colours, 0.0, 1.0), opacity
    return vertices.reshape(-1, 7)


def unit(vectors: np.ndarray) -> np.ndarray:
    units: np.ndarray = vectors / np.sqrt((vectors * vectors).sum(-1, keepdims=True) + 1e-12)
    return units


def placing(axes: np.ndarray, offset: np.ndarray) -> p3d.Mat4:
    return p3d.Mat4(p3d.Mat3(*axes.ravel().tolist()), p3d.Vec3(*offset.tolist()))


def skin(grid: np.ndarray) -> np.ndarray:
    """From (rows, columns, ...) to the triangles between them: (rows - 1, columns - 1, 6, ...)."""
    return np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=2)[:, :, QUAD]


def globe(rows: int) -> np.ndarray:
    """(rows + 1, 2 * rows + 1, 3) points on a unit sphere, with its poles along z."""
    down, around = np.meshgrid(np.linspace(0, np.pi, rows + 1), np.linspace(0, 2 * np.pi, 2 * rows + 1), indexing="ij")
    return np.stack([np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)], axis=-1)


def clouds(points: np.ndarray, fineness: float, seed: int) -> np.ndarray:
    """Smooth noise of about unit spread."""
    dice = np.random.default_rng(seed)
    pitches = np.geomspace(1, 6, 24)
    waves = np.sin(points @ (dice.normal(size=(3, 24)) * pitches * fineness) + dice.uniform(0, 7, 24))
    noise: np.ndarray = waves @ (1 / pitches) / 2
    return noise


class Mesh:
    """Triangles or points, which can be replaced for each picture."""

    def __init__(self, parent: p3d.NodePath, kind: type = p3d.GeomTriangles, extra: str | None = None) -> None:
        self._node, self._kind, self._format = p3d.GeomNode("mesh"), kind, _format(extra)
        self._node.set_bounds(p3d.OmniBoundingVolume())
        self.path = parent.attach_new_node(self._node)

    def fill(self, *parts: np.ndarray) -> "Mesh":
        self._node.remove_all_geoms()
        vertices = np.concatenate(parts, dtype=np.float32) if parts else np.empty(0)
        if len(vertices):
            data = p3d.GeomVertexData("mesh", self._format, p3d.Geom.UH_static)
            data.modify_array(0).modify_handle().copy_data_from(vertices)
            shapes, geom = self._kind(p3d.Geom.UH_static), p3d.Geom(data)
            shapes.set_nonindexed_vertices(0, len(vertices))
            geom.add_primitive(shapes)
            geom.set_bounds(p3d.OmniBoundingVolume())
            self._node.add_geom(geom)
        return self

    def glowing(self) -> "Mesh":
        """Its light adds to what is behind it, so black is clear and order does not matter."""
        blend = p3d.ColorBlendAttrib
        self.path.set_attrib(blend.make(blend.M_add, blend.O_one, blend.O_one))
        self.path.set_depth_write(False)
        self.path.set_bin("fixed", 0)
        return self


def glows(parent: p3d.NodePath) -> Mesh:
    """For triangles that each hold a soft round spot. A fan would show its seams under the software renderer."""
    across = np.linspace(-1.04, 1.04, 128)
    light = np.clip(1 - np.hypot(*np.meshgrid(across, across)), 0.0, 1.0) ** 1.5
    spot, mesh = p3d.Texture("spot"), Mesh(parent, extra="texcoord").glowing()
    spot.setup_2d_texture(len(across), len(across), p3d.Texture.T_unsigned_byte, p3d.Texture.F_luminance)
    spot.set_ram_image((255 * light / light.max()).astype(np.uint8).tobytes())
    spot.wrap_u = spot.wrap_v = p3d.SamplerState.WM_clamp
    mesh.path.set_texture(spot)
    return mesh


def solid(parent: p3d.NodePath, triangles: np.ndarray, normals: np.ndarray, colour: ArrayLike) -> None:
    """Lit, and of one paint. The software renderer would square a lit vertex's own colour."""
    vertices = np.hstack([painted(triangles, 1.0), np.repeat(normals, 3, axis=0)])
    paint = p3d.Material()
    paint.diffuse = paint.ambient = (*np.ravel(colour).tolist(), 1.0)
    Mesh(parent, extra="normal").fill(vertices).path.set_material(paint)
