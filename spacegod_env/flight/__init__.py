"""How hulls move: the rigid body, the flight computer and its families."""
