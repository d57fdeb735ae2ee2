"""The learned captain on the skill dial: senses, a network that decides, and a helm that carries it out."""
