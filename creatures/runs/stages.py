"""A run is a few stages, each evolving some parts of the brain while the others stay frozen."""

from dataclasses import dataclass

from creatures.config import Config, ForageConfig, TargetConfig

_REFINEMENT = 0.2  # of the step size, so that the search stays near what already works


@dataclass(frozen=True)
class Stage:
    name: str
    config: Config  # of the task that is played
    parts: tuple[str, ...]
    step_size: float


def plan_stages(config: Config) -> list[Stage]:
    if not isinstance(config, ForageConfig):
        part = "b1" if isinstance(config, TargetConfig) else "network"
        return [Stage(config.task.rpartition(":")[2], config, (part,), config.step_size)]
    if config.together == "always":
        return [Stage("forage", config, ("b1", "b2"), config.step_size)]
    stages = [Stage("forage", config, ("b2",), config.step_size)]
    if config.b2_output != "acceleration" and not config.start_from:
        stages.insert(0, Stage("target", _target_config(config), ("b1",), config.step_size))
    if config.together == "refine":
        stages.append(Stage("refine", config, ("b1", "b2"), config.step_size * _REFINEMENT))
    return stages


def generations_of(config: Config) -> list[int]:
    """How long each stage lasts."""
    earlier = config.earlier_generations or config.generations
    return [earlier] * (len(plan_stages(config)) - 1) + [config.generations]


def _target_config(config: ForageConfig) -> TargetConfig:
    of_b2 = {"task", "preset", "encoding", "hidden", "coefficients", "memory"}
    shared = config.model_dump(include=TargetConfig.model_fields.keys() - of_b2)
    return TargetConfig(**shared, hidden=config.b1_hidden)
