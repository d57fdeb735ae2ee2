"""Carriers and their craft: a dogfight that flies among the hulls of a battle, ten decisions to each of theirs."""
