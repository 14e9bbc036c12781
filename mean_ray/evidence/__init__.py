"""What an answer rests on: sentences, words and tone."""
