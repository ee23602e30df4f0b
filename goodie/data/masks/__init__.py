"""Which feature values a trial may see. Every file here is searched for `@Mask`."""

from goodie.paths import PACKAGE
from goodie.spec.declared import declared
from goodie.spec.method import Mask

MASKS = declared(Mask, PACKAGE / "data" / "masks")
