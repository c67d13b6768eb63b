"""What is kept on disk: the model folder, the run folder and its predictions."""
