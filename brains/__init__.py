"""Genomes to networks, the forward pass, and the brain file."""

from brains.encoding import Encoding, Network
from brains.file import Brain, load

__all__ = ["Brain", "Encoding", "Network", "load"]
