"""One file for each method or family. `registry` lists them without importing torch."""
