"""Which feature values a trial may see. Every file here is searched for `@Mask`."""

from pathlib import Path

from goodie.spec.declared import declared
from goodie.spec.method import Mask

MASKS = declared(Mask, Path(__file__).parent)
