"""A file for each method or family. Every file here is searched for `@Method`."""

from goodie.paths import PACKAGE
from goodie.spec.declared import declared
from goodie.spec.method import Method

METHODS = declared(Method, PACKAGE / "methods")
