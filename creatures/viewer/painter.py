"""A film's picture: its creatures in one view or side by side, under the panel."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from creatures.viewer import overlays
from creatures.viewer.lineup import Entry, Seat, line_up
from creatures.viewer.own_scene import OwnScene
from creatures.viewer.panel import Panel
from creatures.viewer.scene import Scene
from creatures.viewer.stage import Stage
from creatures.viewer.tracker import Tracker
from creatures.viewer.viewpoint import Viewpoint
from worlds.jit import kernel
from worlds.render.engine import LARGEST_SIDE

type Scenes = Sequence[Scene | OwnScene]

_GAP = 0.004  # of the picture's width, between views
_BACKGROUND = (14, 22, 34)


class Painter:
    """Its attributes may be changed at any time. It keeps a stage for each view."""

    def __init__(self) -> None:
        self.view = Viewpoint()
        self.overlays = set(overlays.NAMES)
        self.panel = True
        self.side_by_side = False
        self.followed: Seat = (0, 0)
        self._stages: dict[int, Stage] = {}

    def paint(
        self, scenes: Scenes, size: tuple[int, int], *, smooth: bool, by_hand: bool
    ) -> Image.Image:
        """`smooth` averages four samples a pixel. `by_hand`: a person drives the first car."""
        if self.side_by_side and len(scenes) > 1:
            return self._side_by_side(scenes, size, smooth)
        scene = scenes[self.followed[0]]
        entries = line_up(scenes, self.followed[0])
        if by_hand:
            entries[0] = replace(entries[0], name="you")
        followed = next(entry for entry in entries if entry.seat == self.followed)
        if isinstance(scene, OwnScene):
            picture = scene.draw(size)
        else:
            others = (car for entry in entries if entry is not followed for car in entry.cars)
            picture = self._draw(0, scene, [*followed.cars, *others], size, smooth)
        if self.panel:
            panel = Panel(picture)
            panel.score(followed.standing, followed.name)
            if len(entries) > 1:
                rows = [(e.name, e.colors[0], e.standing.score, e is followed) for e in entries]
                panel.ranking(rows)
            elif len(followed.scores) > 1:
                panel.members(followed.scores, followed.colors)
            if followed.seat[1] == 0:
                panel.brain(scene.playback.readout())
        return picture

    def close(self) -> None:
        for stage in self._stages.values():
            stage.close()

    def _side_by_side(self, scenes: Scenes, size: tuple[int, int], smooth: bool) -> Image.Image:
        """From above all show the same ground, and their charts have one scale."""
        picture = Image.new("RGB", size, _BACKGROUND)
        lineups: list[list[Entry]] = [line_up([s], number=n) for n, s in enumerate(scenes)]
        pack = [car for scene in scenes for car in scene.cars]
        scores = [score for own, *_ in lineups for score in own.scores]
        for number, (corner, cell) in enumerate(_tiles(len(scenes), size)):
            scene, own = scenes[number], lineups[number][0]
            tile, top = Image.new("RGB", cell, _BACKGROUND), 0
            if self.panel:
                panel = Panel(tile, across=400)
                top = panel.banner(own.name, own.standing, own.scores, own.colors, scores)
            below = cell[0], cell[1] - top
            if isinstance(scene, OwnScene):
                tile.paste(scene.draw(below), (0, top))
            else:
                emphasis = (size[0] / cell[0]) ** 0.7
                tile.paste(
                    self._draw(number, scene, scene.cars, below, smooth, pack, emphasis), (0, top)
                )
            picture.paste(tile, corner)
        return picture

    def _draw(
        self,
        number: int,
        scene: Scene,
        cars: Sequence[Tracker],
        size: tuple[int, int],
        smooth: bool,
        pack: Sequence[Tracker] = (),
        emphasis: float = 1.0,
    ) -> Image.Image:
        if number not in self._stages:
            self._stages[number] = Stage()
        samples = 2 if smooth and 2 * max(size) <= LARGEST_SIDE else 1
        larger, stage = (samples * size[0], samples * size[1]), self._stages[number]
        things = scene.common_things() if self.view.camera == "top" else None
        pixels = stage.draw(
            cars, larger, self.view, self.overlays, pack=pack, things=things, emphasis=emphasis
        )
        return Image.fromarray(_halved(pixels) if samples > 1 else pixels)


def _tiles(count: int, size: tuple[int, int]) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    """Each one's corner and size, in the grid whose cells hold the largest squares."""
    columns = max(
        range(1, count + 1), key=lambda n: min(size[0] / n, size[1] / math.ceil(count / n))
    )
    gap = max(round(_GAP * size[0]), 1)
    across, down = (size[0] + gap) / columns, (size[1] + gap) / math.ceil(count / columns)
    cell = math.ceil(across - gap), math.ceil(down - gap)
    return [((int(n % columns * across), int(n // columns * down)), cell) for n in range(count)]


@kernel
def _halved(image: np.ndarray) -> np.ndarray:
    """The mean of each 2 × 2 block of an RGB image. Pillow would copy the large image first."""
    height, width = image.shape[0] // 2, image.shape[1] // 2
    small = np.empty((height, width, 3), np.uint8)
    sources, targets = image.reshape(2 * height, 6 * width), small.reshape(height, 3 * width)
    for row in range(height):
        upper, lower, target = sources[2 * row], sources[2 * row + 1], targets[row]
        for column in range(width):
            for channel in range(3):
                left = 6 * column + channel
                total = upper[left] + upper[left + 3] + lower[left] + lower[left + 3]
                target[3 * column + channel] = (total + 2) // 4
    return small
