"""The immutable values that pass between the components: boxes, scenes and embeddings."""
