"""A run: its stages, the folder that it writes, and its report."""
