"""Physics, terrain, food, tracks, scenes and cameras. Import the module that you need."""
