"""Saves the paper's figures and tables, each under its number and title."""

from goodie.analysis import publish
from goodie.paper.outputs import OUTPUTS


class Publisher(publish.Publisher):
    declared = OUTPUTS
    shows_titles = True
