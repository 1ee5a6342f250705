"""Body, eyes and brain put together. Importing this registers the Gymnasium environments."""

import gymnasium

for _task in ("target", "forage", "drive"):
    gymnasium.register(
        f"creatures/{_task.title()}-v0",
        entry_point="creatures.envs:CreatureEnv",
        vector_entry_point="creatures.envs:CreatureVectorEnv",
        kwargs={"task": _task},
    )
