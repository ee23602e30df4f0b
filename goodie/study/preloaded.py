"""Importing this readies a process for a user's method, before its clock starts."""

import gc
from importlib import import_module

# Python would sift what the imports make, as they run and again at exit, and find no garbage.
gc.disable()
import_module("goodie.study.isolation")
for name in ("api.functions", "methods.baselines.gcn", "tasks.node", "tasks.link"):
    import_module(f"goodie.{name}")
gc.freeze()
gc.enable()
