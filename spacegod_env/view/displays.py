"""Where pictures go: memory, which needs no display, or a window."""

from functools import cache

import numpy as np
from panda3d import core as p3d

from spacegod_env.core.errors import SpaceGodError
from spacegod_env.view.choices import Size

PICTURE_SECONDS = 1 / 60  # a window is drawn no oftener
NO_DISPLAY = "there is no display on which to open a window"


class NoDisplayError(SpaceGodError):
    pass


@cache
def _pipes() -> p3d.GraphicsPipeSelection:
    # Panda3D would print each renderer that it tries, and each key that it does not know.
    p3d.load_prc_file_data("spacegod", "print-pipe-types 0\nnotify-level fatal\ndefault-directnotify-level fatal")
    return p3d.GraphicsPipeSelection.get_global_ptr()


@cache
def _software() -> p3d.GraphicsPipe:
    return _pipes().make_pipe("TinyOffscreenGraphicsPipe", "p3tinydisplay")


class Display:
    """A 3D view, under a flat overlay that is laid out in pixels from the top left."""

    def __init__(self, pipe: p3d.GraphicsPipe, wanted: p3d.WindowProperties, flags: int) -> None:
        buffers = p3d.FrameBufferProperties()
        buffers.rgb_color, buffers.color_bits, buffers.depth_bits, buffers.back_buffers = True, 24, 24, 1
        self._engine = p3d.GraphicsEngine(pipe)
        self.output = self._engine.make_output(pipe, "SpaceGod", 0, buffers, wanted, flags)
        self._engine.open_windows()
        if self.output is None or not self.output.is_valid():
            raise NoDisplayError(NO_DISPLAY)
        self.output.set_clear_color((0.01, 0.015, 0.035, 1))
        self.overlay, self._lens = p3d.NodePath("overlay"), p3d.OrthographicLens()
        self.overlay.set_depth_test(False)
        self.overlay.set_depth_write(False)
        self.overlay.set_two_sided(True)
        self._lens.set_near_far(-1, 1)
        self.view, above = self.output.make_display_region(), self.output.make_display_region()
        self._camera = self.overlay.attach_new_node(p3d.Camera("overlay", self._lens))
        above.sort, above.camera = 1, self._camera

    @property
    def size(self) -> Size:
        return max(self.output.get_x_size(), 1), max(self.output.get_y_size(), 1)

    def draw(self) -> None:
        width, height = self.size
        self._lens.set_film_size(width, height)
        self._camera.set_pos_hpr_scale((width / 2, 0, height / 2), (0, 0, 0), (1, 1, -1))
        self._engine.render_frame()

    def close(self) -> None:
        self._engine.remove_all_windows()


class Offscreen(Display):
    def __init__(self, size: Size) -> None:
        super().__init__(_software(), p3d.WindowProperties.size(*size), p3d.GraphicsPipe.BF_refuse_window)

    def picture(self) -> np.ndarray:
        """(height, width, 3) of uint8: the last that was drawn."""
        texture, (width, height) = self.output.get_screenshot(), self.size
        pixels = np.frombuffer(texture.get_ram_image(), np.uint8).reshape(height, width, -1)
        return np.stack([pixels[::-1, :, channel] for channel in (2, 1, 0)], axis=-1)


class Window(Display):
    """By OpenGL or, where there is none, by the software renderer."""

    def __init__(self, size: Size) -> None:
        pipe = _pipes().make_default_pipe()
        if pipe is None or not pipe.supports_type(p3d.GraphicsPipe.OT_window):
            raise NoDisplayError(NO_DISPLAY)
        wanted = p3d.WindowProperties(title="SpaceGod", size=size)
        super().__init__(pipe, wanted, p3d.GraphicsPipe.BF_require_window)

    @property
    def closed(self) -> bool:
        return bool(self.output.is_closed())

    @property
    def focused(self) -> bool:
        return bool(self.output.get_properties().foreground)

    def draw(self) -> None:
        self.output.active = True
        super().draw()
        self._engine.flip_frame()  # now, and not as the next one begins
        self.output.active = False

    def listen(self) -> None:
        """Take in what the window system has sent, and draw nothing."""
        self._engine.render_frame()

    def hold_pointer(self, held: bool) -> None:
        mode = p3d.WindowProperties.M_confined if held else p3d.WindowProperties.M_absolute
        self.output.request_properties(p3d.WindowProperties(cursor_hidden=held, mouse_mode=mode))
