"""Small-craft combat: guns, missiles, flares, power and wings, the scripted pilot, and their tasks."""
