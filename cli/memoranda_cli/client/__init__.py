"""What every command that calls the REST API shares."""
