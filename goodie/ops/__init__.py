"""Sparse products, propagation and contrastive losses: tensors in, tensors out."""
