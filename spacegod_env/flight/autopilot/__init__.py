"""The autopilot. It reads the pilot's panel and works the pilot's controls: there are no hidden forces."""
