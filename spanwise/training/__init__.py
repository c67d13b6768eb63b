"""The run folder, the training loop and what follows it. Handed its model and its input."""
