"""What is predicted: a node's class, a link or a number. Each owns its split and its loss."""
