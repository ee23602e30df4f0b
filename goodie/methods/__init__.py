"""Baselines, GOODIE and quilt. Every file under this folder is searched for `@Method`."""

from goodie.paths import PACKAGE
from goodie.spec.declared import declared
from goodie.spec.method import Method

METHODS = declared(Method, PACKAGE / "methods")
