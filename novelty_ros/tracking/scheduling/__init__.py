"""What is worth the networks' time. It goes by pixels and stamps alone, so a replay repeats."""
