"""The game in a window: flying a sortie, and watching a replay."""
