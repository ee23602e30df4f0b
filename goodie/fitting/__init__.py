"""The one way to fit a method, and to score it on what was held out from it."""
