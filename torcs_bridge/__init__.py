"""Real TORCS as one more drive world. Importing this registers `torcs_bridge/Torcs-v0`."""

import gymnasium

WORLD = "torcs_bridge.world:TorcsWorld"  # the `world` setting that puts a drive task in TORCS

gymnasium.register("torcs_bridge/Torcs-v0", entry_point="torcs_bridge.env:TorcsEnv")
