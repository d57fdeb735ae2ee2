"""The 3D scene, the HUD and the controls. It is fed only by frames, and knows no rule of any game."""
