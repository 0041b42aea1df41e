"""What is added to the cross-entropy, one term a file."""
