"""What every text passes before it is stored: credentials are redacted, planted instructions are named."""
