"""TensorFlow building blocks: packing, dropout, activations, heads and the CRF."""
