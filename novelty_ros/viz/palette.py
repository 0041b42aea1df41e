"""Okabe and Ito's colours, which stay apart for colour-blind people."""

from novelty_ros.types.scene import State
from novelty_ros.types.verdict import RuleState

Colour = tuple[int, int, int]

BLUE, ORANGE, VERMILION = (86, 180, 233), (230, 159, 0), (213, 94, 0)
GREY, BLACK, WHITE = (190, 190, 190), (0, 0, 0), (255, 255, 255)

COLOURS = {State.KNOWN: BLUE, State.UNKNOWN: ORANGE, State.PENDING: GREY, State.UNTRAINED: GREY}
RULE_COLOURS = {RuleState.OK: BLUE, RuleState.VIOLATED: VERMILION, RuleState.NO_DATA: GREY}
