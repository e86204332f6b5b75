"""Reading the JSON, JSON Lines and CSV files that users bring."""
