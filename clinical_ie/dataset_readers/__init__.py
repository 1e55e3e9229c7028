"""Records to AllenNLP instances and batches."""
