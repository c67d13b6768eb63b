"""`spanwise label` without its HTTP: the notes, their labels, suggestions and retraining."""
