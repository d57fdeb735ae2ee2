"""What every game stands on: vectors, dice, fields, params, and the driver that runs a task."""
