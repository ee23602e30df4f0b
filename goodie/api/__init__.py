"""The methods on a graph of your own: from tensors, a PyG `Data` or two tables."""
