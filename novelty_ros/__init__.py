"""Perception that says "I don't know", learns while it runs, and checks rules."""

from pkgutil import extend_path

# colcon generates `msg` and `srv` into the installed copy of this package. Without this line, the
# source folder would hide them from anything run at the repository's root.
__path__ = extend_path(__path__, __name__)
