"""Records to AllenNLP instances."""
