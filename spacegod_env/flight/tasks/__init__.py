"""Race, Dock and Orbit: tasks for one side, in any hull."""
