"""The scene: the sky, the hulls, the landmarks and the effects, placed round the eye."""

from math import degrees

import numpy as np
from panda3d import core as p3d

from spacegod_env.core.cast import Cast
from spacegod_env.view import palette
from spacegod_env.view.cameras import BALLS, FIELD, HAIR, Eye, facing
from spacegod_env.view.effects import Effects
from spacegod_env.view.hulls import build_hull
from spacegod_env.view.landmarks import SOLIDS, WIRES
from spacegod_env.view.meshes import Mesh, glows, placing
from spacegod_env.view.moments import Moment
from spacegod_env.view.sky import SUN, build_sky, dust
from spacegod_env.view.wrecks import Hulks

NEAR, FAR = 0.25, 4000.0  # in lengths of the hull that is followed
BATTLE_NEAR, BATTLE_FAR = 30.0, 400_000.0  # m, since craft pass close by hulls that fight far apart
GHOST = 0.15  # the opacity of a station or a world that would hide that hull


class Scene:
    def __init__(self, cast: Cast, shutter: float) -> None:
        root = p3d.NodePath("scene")
        root.set_two_sided(True)
        root.set_attrib(p3d.RescaleNormalAttrib.make(p3d.RescaleNormalAttrib.M_normalize))
        self._root, self._lens = root, p3d.PerspectiveLens()
        self.camera = root.attach_new_node(p3d.Camera("eye", self._lens))
        self._sky, self._solids = build_sky(root), self._lit(root.attach_new_node("solids"))
        self._ribbons, self._discs = Mesh(root).glowing(), glows(root)
        self._effects, self._landmarks = Effects(cast, shutter), dict[str, p3d.NodePath]()
        self._hulks = Hulks(cast, self._solids)
        liveries, built = palette.of_sides(cast.sides), dict[tuple[int, int], p3d.NodePath]()
        for member, livery in zip(cast.members, liveries, strict=True):
            if (member.model, member.side) not in built:
                built[member.model, member.side] = build_hull(cast.models[member.model], livery)
        self._hulls = [built[member.model, member.side].copy_to(self._solids) for member in cast.members]

    def _lit(self, solids: p3d.NodePath) -> p3d.NodePath:
        """By the sun, and by a lamp at the eye, so that no hull is ever a black shape."""
        sun, lamp, ambient = p3d.DirectionalLight("sun"), p3d.DirectionalLight("lamp"), p3d.AmbientLight("ambient")
        sun.direction, lamp.direction = p3d.Vec3(*-SUN), p3d.Vec3(0.3, 1, -0.6)
        sun.color, lamp.color, ambient.color = (0.85, 0.8, 0.7, 1), (0.3, 0.34, 0.42, 1), (0.17, 0.18, 0.23, 1)
        for light, parent in (sun, self._root), (lamp, self.camera), (ambient, self._root):
            solids.set_light(parent.attach_new_node(light))
        return solids

    def show(self, moment: Moment, eye: Eye, seat: int, inside: bool) -> None:
        now, length = moment.now, moment.cast.model_of(seat).length
        near, far = NEAR * length, FAR * length
        if moment.cast.capitals.any():
            near, far = min(near, BATTLE_NEAR), BATTLE_FAR
        self._lens.set_film_size(*eye.size)
        self._lens.set_fov(degrees(2 * np.arctan(eye.size[0] / 2 / eye.focus)), degrees(FIELD))
        self._lens.set_near_far(near, far)
        self._sky.set_scale(far / 2)
        # Panda3D's camera looks along its y, with z up.
        self.camera.set_mat(placing(eye.axes[[1, 0, 2]] * [[1], [1], [-1]], np.zeros(3)))
        offsets = now.ships.position - eye.position
        for each, hull in enumerate(self._hulls):
            if now.ships.hull[each] > 0 and not (inside and each == seat):
                hull.show()
                hull.set_mat(placing(moment.axes[each], offsets[each]))
            else:
                hull.hide()
        wires = *self._stand_landmarks(moment, eye, seat), *_forecast(moment, eye, seat), dust(eye, length)
        ribbons, discs = self._effects.vertices(moment, eye, seat if inside else None)
        self._ribbons.fill(*ribbons, *wires)
        self._discs.fill(*discs, *self._hulks.show(moment, eye))

    def _stand_landmarks(self, moment: Moment, eye: Eye, seat: int) -> list[np.ndarray]:
        """Returns ribbons for those that are made of wire."""
        wires = []
        for kind, landmark in moment.now.landmarks.items():
            centre, radius = landmark.position[seat], float(landmark.radius[seat])
            axes = facing(np.eye(3), landmark.facing[seat] + 1e-5) * max(radius, 1e-3)
            if kind in WIRES and radius > 0:
                wires.append(WIRES[kind](eye, centre, axes))
            elif kind in SOLIDS:
                if kind not in self._landmarks:
                    self._landmarks[kind] = SOLIDS[kind](self._root)
                solid = self._landmarks[kind]
                solid.set_mat(placing(axes, centre - eye.position))
                ghost = kind in BALLS and eye.loses(moment.now.ships.position[seat], centre, radius)
                solid.set_transparency(ghost)
                solid.set_depth_write(not ghost)
                solid.set_alpha_scale(GHOST if ghost else 1.0)
        return wires


def _forecast(moment: Moment, eye: Eye, seat: int) -> list[np.ndarray]:
    if moment.now.forecast is None or not moment.now.playing[seat]:
        return []
    path = np.vstack([moment.now.ships.position[seat], moment.now.forecast[:, seat]])
    light = np.linspace(0.9, 0.3, len(path) - 1)[:, None, None]
    return [
        eye.ribbons(
            np.stack([path[:-1], path[1:]], axis=1), np.array(HAIR), light * [palette.CAUTION] * np.ones((2, 1))
        )
    ]
