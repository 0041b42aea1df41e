"""The neural networks, their weights, and the engine that runs them."""
