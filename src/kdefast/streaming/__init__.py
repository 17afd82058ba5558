"""The insides of a sketch: its tiles, what stands for its samples, and its saved form."""
