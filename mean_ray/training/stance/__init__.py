"""Teaching the stance system its parts, and adapting it to other labels."""
