"""What follows from a density: probabilities, draws, moments, slices, levels and modes."""
