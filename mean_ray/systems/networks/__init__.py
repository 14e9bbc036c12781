"""MEAN and the paper's other networks, with linear members that vote beside them."""
