"""The `spacegod` command."""
