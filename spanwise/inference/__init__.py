"""The model folder, the Tagger, its back ends and the server."""
