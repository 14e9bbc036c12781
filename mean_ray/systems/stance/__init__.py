"""MEAN over a fine-tuned encoder: who is named, on which side, and how they are treated."""
