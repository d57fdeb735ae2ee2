"""Small-craft combat: guns, shields, the arena, the scripted pilot and the Duel task."""
