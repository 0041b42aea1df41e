"""The SQLite file that holds every lesson, and the unknowns that wait for a name."""
