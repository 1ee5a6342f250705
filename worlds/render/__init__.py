"""Panda3D scenes and cameras, drawn in software. Import the module that you need."""
