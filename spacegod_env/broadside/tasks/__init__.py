"""Broadside, FleetBattle, Admiral and Strike: one battle, seen from different seats."""
