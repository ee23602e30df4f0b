"""What a method is given, and the one early-stopping loop."""
