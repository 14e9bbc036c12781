"""Linear members that vote beside the networks: over words and pairs, and over pooled vectors."""
