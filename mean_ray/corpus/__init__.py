"""Articles, their readers and splits."""
