"""A driver in two parts: B2 is taught to see where the road goes, and B1 evolves to drive there."""

from typing import Any, ClassVar, Literal

import numpy as np
from PIL import Image, ImageDraw
from pydantic import Field

from brains import Brain, Network
from brains.pursuit import Pursuit
from brains.reckoning import Reckoning
from brains.sight import FRAME, ROWS, SIGHTS, Sight
from creatures.policies.anatomy import Anatomy, Genomes, Stage
from creatures.policies.rehearsal import Rehearsal
from creatures.policies.road_lessons import RoadLessons
from creatures.policies.teaching import FixedWiring, TeachingSettings, rehearsed, teaching
from creatures.settings import Config
from creatures.settings.parts import choices, find
from creatures.settings.schema import BRAIN, Needs, setting, settings_of
from creatures.shown import CAMERA, Overlay, Readout, points_at
from creatures.spaces import Spaces
from creatures.tasks.drive import DriveTask
from creatures.tasks.play import Policy
from worlds.drive import has_road
from worlds.road_ahead import AHEAD, MIRROR_SIGNS, OFFSET, SAFE_SPEED, SPEED_UNIT, axis_points

_MAP_PIXELS, _MAP_METRES = 128, 75.0


class TaughtSettings(TeachingSettings):
    b2: Literal["retina", "compressed"] = setting(
        "retina",
        BRAIN,
        description="The network that is taught: convolutions, or the frame's lowest frequencies",
    )
    speed_input: bool = setting(
        True,
        BRAIN,
        description="B1 senses the speed. Without that, it works the speed out from its own pedal "
        "and steering",
    )
    colour_jitter: float = Field(
        0.0,
        ge=0,
        le=3,
        description="How much each lesson's frames change in hue, saturation and contrast. 1 "
        "suits a driver for unseen tracks",
    )
    b2_error: float = Field(
        1.5,
        ge=0,
        le=10,
        description="The size of the noise in rehearsed races. More gives a slower, safer driver",
    )

    @staticmethod
    def defaults(values: dict[str, Any]) -> dict[str, Any]:
        return {
            "control_step": 0.1,
            "population": 16,
            "generations": 40,
            "episodes": 4,
            "validate_every": 10,
            "step_size": 0.6,
            "start_anywhere": 1.0,
            "crash_penalty": 1000.0,
            "slide_penalty": 10.0,
            "edge_penalty": 60.0,
            "roughness_penalty": 0.0,
        }

    def check(self: Any) -> None:
        spaces = self.part("task").describe_spaces(self)
        if not spaces or spaces.observation.shape != (FRAME, FRAME, 3):
            raise ValueError(f"a taught driver needs the camera eye with image_size = {FRAME}")

    def needs(self: Any) -> Needs:
        yield ["colour_jitter"], self.teach, "teach = true"
        yield ["b2_error"], self.rehearse != "neither", "rehearse = training or both"
        encodings = (settings_of(find("encoding", name)) for name in choices("encoding"))
        shaping = [key for each in encodings for key in each.model_fields]
        unread = "encoding", "image_filter", "conditioned", "symmetric", *shaping
        yield unread, False, "a driver that is not taught"
        yield ["earlier_generations"], False, "a run that evolves in several stages"


class _PursuitWiring(FixedWiring):
    def warm_up(self, genome: np.ndarray) -> None:
        self.encoding.build(genome[None])(np.zeros((1, len(MIRROR_SIGNS) + 1)), np.arange(1))

    def search_basis(self, task: DriveTask) -> np.ndarray:
        return self.encoding.search_steps


class TaughtAnatomy(Anatomy):
    Settings: Any = TaughtSettings
    main = "b2"
    roles: ClassVar = {
        "b1": "B1 (the network that steers and works the pedal)",
        "b2": "B2 (the network that sees where the road goes)",
    }

    @classmethod
    def also_senses(cls, config: Config) -> str:
        speed = " and its own speed" if config.speed_input else ""
        return f"{speed}; it was taught to see, and evolved to drive"

    @classmethod
    def wire(cls, config: Config, spaces: Spaces | None) -> dict[str, Any]:
        b1, b2 = Pursuit(AHEAD, SPEED_UNIT), SIGHTS[config.b2](MIRROR_SIGNS)
        if not config.speed_input:
            b1 = Reckoning(AHEAD, SPEED_UNIT, config.control_step)
        return {"b1": _PursuitWiring(b1), "b2": FixedWiring(b2)}

    @classmethod
    def stages(cls, config: Config) -> list[Stage]:
        if (config.teach or config.rehearse != "neither") and not has_road(config.part("world")):
            raise ValueError("teaching needs a world that describes its road; this one does not")
        return [*teaching(config, RoadLessons), Stage("drive", config, ("b1",), config.step_size)]

    @classmethod
    def inherit(cls, brain: Brain, config: Config) -> tuple[Genomes, dict[str, Any]]:
        if brain.settings.get("policy") != config.policy or {"b1", "b2"} - brain.arrays.keys():
            raise ValueError("it is not a taught driver")
        return {part: brain.arrays[part] for part in ("b1", "b2")}, brain.settings

    def policy(self, task: Any, genomes: Genomes, *, blind: bool = False) -> Policy:
        b2 = Looking(task, self.encodings["b2"], genomes["b2"], blind=blind)
        return RoadDriver(task, self._b1(task, genomes), b2)

    def policy_in_search(self, task: Any, genomes: Genomes) -> Policy:
        if not rehearsed(task, self.config):
            return self.policy(task, genomes)
        return RoadDriver(task, self._b1(task, genomes), Rehearsal(task, self.config.b2_error))

    def _b1(self, task: DriveTask, genomes: Genomes) -> Network:
        pursuit = self.encodings["b1"]
        return pursuit.build(np.broadcast_to(genomes["b1"], (len(task.running), pursuit.size)))


class Looking:
    """B2 on the running cars' frames, of which `observation` has the last."""

    def __init__(self, task: DriveTask, sight: Sight, genome: np.ndarray, *, blind: bool) -> None:
        self._task, self._sight, self._blind = task, sight, blind
        self._genomes = np.asarray(genome, np.float32)
        self._arrays = sight.decode(self._genomes)

    def __call__(self) -> np.ndarray:
        self.observation = self._task.observe()
        if self._blind:
            self.observation[:] = 0
        see, strips = self._sight.see, self.observation[:, ROWS]
        if self._genomes.ndim == 1:
            return see(self._arrays, strips)
        own = map(self._sight.decode, self._genomes[self._task.running])
        return np.vstack([*map(see, own, strips[:, None], strict=True)])


class RoadDriver:
    """`labels` is what B2 last said, and `outputs` the task's actions from that."""

    def __init__(self, task: DriveTask, b1: Network, b2: Any) -> None:
        self.task, self._b1, self._b2 = task, b1, b2
        self._directions = task.actions.controls.clip(0, 1)

    def act(self) -> np.ndarray:
        (self._rows,) = self.task.running.nonzero()
        self.labels = self._b2()
        inputs = self.labels
        if self.task.config.speed_input:
            inputs = np.column_stack([inputs, self.task.world.state.speed[self._rows]])
        self.outputs = self._b1(inputs, self._rows) @ self._directions
        return self.outputs

    def overlay(self, row: int) -> Overlay:
        if not hasattr(self, "labels") or row not in self._rows:
            return Overlay()
        state, (labels,) = self.task.world.state, self.labels[self._rows == row]
        ahead, left = axis_points(labels).T
        bearings, distances = np.arctan2(left, ahead), np.hypot(left, ahead)
        return Overlay(path=points_at(state.position[row], state.heading[row], bearings, distances))

    def readout(self) -> Readout:
        labels = self.labels[0]
        pictures = {CAMERA: self._b2.observation[0], "road ahead": _map(labels)}
        values = -labels[OFFSET], np.exp(labels[SAFE_SPEED]) / 2
        heading = "B2 reads the road\nfrom the camera's picture"
        seen = Readout.named(heading, ("off centre", "safe speed"), values)
        return Readout(pictures, acting="B1 drives the car\nalong the road that B2 sees") | seen


def _map(labels: np.ndarray) -> np.ndarray:
    """From above, with the car pointing up. The road reddens as the safe speed falls."""
    size = 2 * _MAP_PIXELS  # and then halved, for smooth edges
    picture, scale = Image.new("RGB", (size, size), (20, 26, 38)), size / (_MAP_METRES + 15)
    pen, car = ImageDraw.Draw(picture), np.array([size / 2, size - 8 * scale])
    points = axis_points(labels)
    line = car - scale * np.vstack([2 * points[0] - points[1], points])[:, ::-1]
    speed = SPEED_UNIT * np.exp(labels[SAFE_SPEED])
    red, green = np.interp(speed, (30, 45), (255, 25)), np.interp(speed, (18, 30), (70, 220))
    pen.line(line.ravel().tolist(), (int(red), int(green), 90), round(9 * scale), joint="curve")
    pen.polygon((car + np.array([(0, -12), (-7, 10), (7, 10)])).ravel().tolist(), "white", "black")
    return np.asarray(picture.reduce(2))
