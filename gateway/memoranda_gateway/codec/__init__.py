"""JSON to messages and back, by what the protos say. REST, OpenAPI and MCP all go through it."""
