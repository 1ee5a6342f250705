"""Which settings have no effect, given the others."""

import sys
from collections.abc import Iterable

from creatures.config import LIST_EYES, Config, ForageConfig, TargetConfig, names_class
from creatures.runs.stages import plan_stages

_OF_THE_SEARCH = (
    "preset", "start_from", "optimizer", "population", "generations", "earlier_generations",
    "episodes", "validation_episodes", "validate_every", "step_size", "conditioned", "symmetric",
    "together", "seed", "out", "workers", "cluster",
)  # fmt: skip


def idle_settings(config: Config, *, evolving: bool = True) -> dict[str, str]:
    """Each idle setting, and what it would need. A user's own class may read any setting."""
    stages = [stage.name for stage in plan_stages(config)]
    needs: list[tuple[Iterable[str], bool, str]] = [
        (["earlier_generations"], len(stages) > 1, "a run of several stages"),
        (_OF_THE_SEARCH, evolving, "a run of evolution: see --help for this command's options"),
    ]
    parts = config.task, config.encoding, getattr(config, "eye", None)
    if not any(map(names_class, parts)):
        needs += _needs_of_our_classes(config, evolving and "target" in stages)
    return {key: need for keys, met, need in needs if not met for key in keys}


def mention_idle(given: Iterable[str], config: Config, *, evolving: bool = True) -> None:
    """Tell a command's user about those of the given settings that change nothing."""
    idle = idle_settings(config, evolving=evolving)
    for key in filter(idle.__contains__, given):
        print(f"Note: {key} has no effect without {idle[key]}.", file=sys.stderr)


def _needs_of_our_classes(config: Config, trains_b1: bool) -> list[tuple[Iterable[str], bool, str]]:
    needs: list[tuple[Iterable[str], bool, str]] = [
        (["coefficients", "conditioned"], config.encoding == "dct", "the dct encoding"),
        (["memory"], config.encoding not in ("dct", "direct"), "a small network"),
    ]
    if isinstance(config, TargetConfig):
        needs.append((["terrain_seed", "steepest"], config.terrain == "hills", "terrain = hills"))
    if isinstance(config, ForageConfig):
        eye, output = config.eye, config.b2_output
        sectors = "segments", "segment_counts", "segment_angles"
        targets = "target_reach", "target_min", "target_max", "target_speed"
        needs += [
            (["food", "field"], config.layout == "uniform", "layout = uniform"),
            (sectors, eye == "segmented", "the segmented eye"),
            (["limiter"], eye in LIST_EYES, "the attentive or recurrent eye"),
            (["image_size"], eye == "camera", "the camera eye"),
            (["colour_input"], eye != "camera", "a geometric eye"),
            (["turn_rate"], output in ("turn", "change"), "b2_output = turn or change"),
            (["b1_hidden"], output != "acceleration", "a B1"),
            (targets, trains_b1, "a target stage, in which B1 evolves"),
        ]
    return needs
