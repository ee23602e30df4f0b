"""What a method is given, the two tasks, and the one early-stopping loop."""
