"""The learned pilot on the skill dial: senses, a network that decides, and hands that carry it out."""
