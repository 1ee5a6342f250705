"""The rows of `python -m benchmarks`. Each takes a scale: 1 is usual, 10 is ten times that."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from benchmarks.uses import (
    centre_line,
    evaluate,
    evolve,
    oval,
    play,
    race,
    serve,
    share_meadow,
    study,
    track_folder,
)
from torcs_bridge import WORLD

type Settings = Callable[[int], dict[str, Any]]


@dataclass(frozen=True)
class Command:
    name: str
    grows: str
    line: Callable[[int], str]  # what follows `python -m`


@dataclass(frozen=True)
class Call:
    name: str
    grows: str
    function: Callable[..., None]
    settings: Settings


def side(scale: int) -> int:
    """Of an image with `scale` times the usual pixels."""
    return round(64 * math.sqrt(scale))


BRIEFLY = "--generations 1 --workers 1"
WHOLE = {"first_seconds": 3600}  # so that the work grows with the episode
FORAGE = {"task": "forage", "start_from": "pilot"} | WHOLE
MEADOW = FORAGE | {"seconds": 15, "validation_episodes": 4}
CAMERA = MEADOW | {"eye": "camera"}
DRIVE = {"task": "drive", "generations": 2}
RAYS = {"task": "drive", "eye": "rangefinders", "start_from": "racer", "seconds": 20}
TORCS_RAYS = RAYS | {"world": WORLD, "track": "g-track-1"}
LESSON = {"teach": True, "lessons": 1, "lesson_steps": 20, "population": 4, "seconds": 10}
LESSON |= {"episodes": 1, "validation_episodes": 1}
BOTS = ["bt", "berniw"] * 5
ON_TRACK = {"brain": "racer", "track": "g-track-1"}
TORCS_ENV = {"name": "torcs_bridge/Torcs-v0", "eye": "rangefinders", "track": "g-track-1"}

# fmt: off
COMMANDS = [
    Command("command evolve target", "population 32",
            lambda n: f"creatures.evolve target {BRIEFLY} --population {32 * n}"),
    Command("command evolve forage", "generations 1",
            lambda n: f"creatures.evolve forage --workers 1 --generations {n}"),
    Command("command evolve drive", "population 48",
            lambda n: f"creatures.evolve drive {BRIEFLY} --population {48 * n}"),
    Command("command evolve gym:Pendulum-v1", "generations 5",
            lambda n: f"creatures.evolve gym:Pendulum-v1 --workers 1 --generations {5 * n}"),
    Command("command evaluate forager", "episodes 64",
            lambda n: f"creatures.evaluate forager --workers 1 --episodes {64 * n}"),
    Command("command record forager", "video 1 s",
            lambda n: f"creatures.view forager --record film.mp4 --seconds {n}"),
    Command("command record foragers", "brains 2",
            lambda n: f"creatures.view {'forager nearest ' * n} --record film.gif --seconds 2"),
    Command("command torcs race", "race 25 s",
            lambda n: f"torcs_bridge race driver --seconds {25 * n}"),
    Command("command torcs race racer", "laps 1",
            lambda n: f"torcs_bridge race racer --track g-track-1 --laps {n}"),
    Command("command torcs evolve rangefinders", "generations 1",
            lambda n: "torcs_bridge evolve --eye rangefinders --track g-track-1 --workers 1 "
                      f"--generations {n}"),
]
CALLS = [
    Call("command torcs serve", "laps 1", serve,
         lambda n: {"laps": n}),
    Call("python evolve target", "episode 60 s", evolve,
         lambda n: {"task": "target", "seconds": 60 * n} | WHOLE),
    Call("python evolve forage attentive", "population 32", evolve,
         lambda n: MEADOW | {"population": 32 * n}),
    Call("python evolve forage segmented", "food 400", evolve,
         lambda n: FORAGE | {"eye": "segmented", "food": 400 * n}),
    Call("python evolve forage camera", "pixels 64 × 64", evolve,
         lambda n: CAMERA | {"image_size": side(n)}),
    Call("python evolve forage hills", "population 32", evolve,
         lambda n: MEADOW | {"terrain": "hills", "population": 32 * n}),
    Call("python evolve forage", "patches 20", evolve,
         lambda n: MEADOW | {"layout": "patches", "patches": 20 * n}),
    Call("python evolve forage mixed", "episodes 4", evolve,
         lambda n: MEADOW | {"layout": "mixed", "episodes": 4 * n}),
    Call("python evolve forage", "rocks 20", evolve,
         lambda n: MEADOW | {"rocks": 20 * n}),
    Call("python evolve forage", "cars in a meadow 2", evolve,
         lambda n: MEADOW | {"rivals": 2 * n - 1, "episodes": 1}),
    Call("python evolve forage, regrowing and moving", "food 400", evolve,
         lambda n: MEADOW | {"regrow": 10, "food_speed": 2, "food": 400 * n}),
    Call("python teach forage", "frames 400", evolve,
         lambda n: CAMERA | LESSON | {"lesson_frames": 400 * n}),
    Call("python teach drive", "frames 400", evolve,
         lambda n: {"task": "drive", "lesson_frames": 400 * n} | LESSON),
    Call("python evolve drive rangefinders", "population 24", evolve,
         lambda n: RAYS | {"population": 24 * n}),
    Call("python evolve drive sparse", "coefficients 200", evolve,
         lambda n: DRIVE | {"encoding": "sparse", "coefficients": 200 * n}),
    Call("python evolve drive", "population 48", evolve,
         lambda n: DRIVE | {"population": 48 * n}),
    Call("python evolve drive", "coefficients 200", evolve,
         lambda n: DRIVE | {"coefficients": 200 * n}),
    Call("python evolve drive", "pixels 64 × 64", evolve,
         lambda n: DRIVE | {"image_size": side(n)}),
    Call("python evolve drive", "track 600 m", evolve,
         lambda n: DRIVE | {"track": oval(n)}),
    Call("python evolve drive rangefinders", "centre line 1 km", evolve,
         lambda n: RAYS | {"track": centre_line(n)}),
    Call("python evolve torcs rangefinders", "population 24", evolve,
         lambda n: TORCS_RAYS | {"population": 24 * n}),
    Call("python evolve gym:CartPole-v1", "population 64", evolve,
         lambda n: {"task": "gym:CartPole-v1", "generations": 3, "population": 64 * n}),
    Call("python evolve gym:Pendulum-v1, no EnvPool", "episodes 2", evolve,
         lambda n: {"task": "gym:Pendulum-v1", "envpool": False, "episodes": 2 * n}),
    Call("python study sweep", "runs 2", study,
         lambda n: {"seeds": n}),
    Call("python evaluate forager", "food 400", evaluate,
         lambda n: {"brain": "forager", "food": 400 * n}),
    Call("python evaluate camera-forager", "food 400", evaluate,
         lambda n: {"brain": "camera-forager", "episodes": 8, "food": 400 * n}),
    Call("python evaluate driver", "episodes 8", evaluate,
         lambda n: {"brain": "driver", "episodes": 8 * n}),
    Call("python evaluate road-driver", "episodes 2", evaluate,
         lambda n: {"brain": "road-driver", "episodes": 2 * n, "seconds": 25}),
    Call("python torcs race", "track 600 m", race,
         lambda n: {"track": oval(n)}),
    Call("python torcs race racer", "track folder 1 km", race,
         lambda n: ON_TRACK | {"track": track_folder(n)}),
    Call("python torcs race racer", "bots 1", race,
         lambda n: ON_TRACK | {"opponents": BOTS[:n]}),
    Call("python torcs race racer", "opposing brains 1", race,
         lambda n: ON_TRACK | {"opponents": ["racer"] * n}),
    Call("gymnasium target", "episode 60 s", play,
         lambda n: {"name": "creatures/Target-v0", "episodes": 4, "seconds": 60 * n}),
    Call("gymnasium forage", "food 400", play,
         lambda n: {"name": "creatures/Forage-v0", "episodes": 4, "food": 400 * n}),
    Call("gymnasium forage vector", "environments 64", play,
         lambda n: {"name": "creatures/Forage-v0", "num_envs": 64 * n}),
    Call("gymnasium forage", "rocks 20", play,
         lambda n: {"name": "creatures/Forage-v0", "episodes": 4, "rocks": 20 * n}),
    Call("gymnasium forage", "cars in a meadow 4", play,
         lambda n: {"name": "creatures/Forage-v0", "rivals": 4 * n - 1}),
    Call("pettingzoo meadow", "agents 8", share_meadow,
         lambda n: {"agents": 8 * n}),
    Call("gymnasium drive", "pixels 64 × 64", play,
         lambda n: {"name": "creatures/Drive-v0", "episodes": 4, "image_size": side(n)}),
    Call("gymnasium drive vector", "environments 16", play,
         lambda n: {"name": "creatures/Drive-v0", "num_envs": 16 * n}),
    Call("gymnasium drive rangefinders vector", "environments 16", play,
         lambda n: {"name": "creatures/Drive-v0", "eye": "rangefinders", "num_envs": 16 * n}),
    Call("gymnasium torcs", "race 25 s", play,
         lambda n: {"name": "torcs_bridge/Torcs-v0", "seconds": 25 * n}),
    Call("gymnasium torcs rangefinders", "race 25 s", play,
         lambda n: TORCS_ENV | {"seconds": 25 * n}),
    Call("gymnasium torcs rangefinders", "bots 1", play,
         lambda n: TORCS_ENV | {"opponents": BOTS[:n]}),
]
# fmt: on
HELPED = [f"creatures.{name}" for name in ("evolve", "evaluate", "view", "study")] + [
    "torcs_bridge"
]
COMPILED = {
    task: f"creatures.evolve {task} --generations 1 --workers 1" for task in ("forage", "drive")
}
