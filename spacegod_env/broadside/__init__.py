"""Capital ships: gunnery, fleets, carriers and boarding, the scripted captain and admiral, and their tasks."""
