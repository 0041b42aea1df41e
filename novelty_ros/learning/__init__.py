"""Learning: turns the stored lessons into a model that recognises views. Start at learner.py."""
