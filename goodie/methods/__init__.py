"""A file for each method or family. Every file here is searched for `@Method`."""

from pathlib import Path

from goodie.spec.declared import declared
from goodie.spec.method import Method

METHODS = declared(Method, Path(__file__).parent)
