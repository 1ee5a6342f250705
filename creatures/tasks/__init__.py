"""Tasks: a batch of creatures in a world, with what they sense and what they earn."""

from creatures.config import Config, DriveConfig, ForageConfig, TargetConfig
from creatures.settings import user_class
from creatures.tasks.base import Task

__all__ = ["Task", "make_task"]


def make_task(config: Config) -> Task:
    if isinstance(config, ForageConfig):
        from creatures.tasks.forage import ForageTask

        return ForageTask(config)
    if isinstance(config, TargetConfig):
        from creatures.tasks.target import TargetTask

        return TargetTask(config)
    if isinstance(config, DriveConfig):
        from creatures.tasks.drive import DriveTask

        return DriveTask(config)
    return user_class(config.task)(config)
