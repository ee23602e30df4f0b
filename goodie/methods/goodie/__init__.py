"""GOODIE (Yun et al., KDD 2025): its network, and the method that trains it."""
