"""The gateway: REST, MCP and the console's files. It holds no rules and no database."""
