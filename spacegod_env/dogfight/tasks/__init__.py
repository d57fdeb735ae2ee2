"""Duel, Furball and Hunted: one fight, with different sides, starts and rewards."""
