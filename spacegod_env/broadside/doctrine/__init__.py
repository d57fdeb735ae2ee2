"""The scripted captain and admiral. Like any controller, each knows only its own observation."""
