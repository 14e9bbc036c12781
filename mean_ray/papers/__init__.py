"""The papers' tables: their rows, protocols and costs, and our figures beside theirs."""
