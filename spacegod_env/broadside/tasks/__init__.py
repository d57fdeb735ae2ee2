"""Broadside and FleetBattle: one battle, with different sides and starts."""
