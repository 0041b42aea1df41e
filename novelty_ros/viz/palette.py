"""The colours of all drawings, from Okabe and Ito's palette for colour-blind people."""

from novelty_ros.types.scene import State
from novelty_ros.types.verdict import RuleState

Colour = tuple[int, int, int]
"""Red, green and blue, each from 0 to 255."""

BLUE, ORANGE, VERMILION = (86, 180, 233), (230, 159, 0), (213, 94, 0)
GREY, BLACK, WHITE = (190, 190, 190), (0, 0, 0), (255, 255, 255)

STATE_COLOURS = {
    State.KNOWN: BLUE,
    State.UNKNOWN: ORANGE,
    State.PENDING: GREY,
    State.UNTRAINED: GREY,
}
"""The colour of an object in each state."""
RULE_COLOURS = {RuleState.OK: BLUE, RuleState.VIOLATED: VERMILION, RuleState.NO_DATA: GREY}
"""The colour of a rule in each state."""
