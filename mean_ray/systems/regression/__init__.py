"""Systems that are one logistic regression over an article's features."""
