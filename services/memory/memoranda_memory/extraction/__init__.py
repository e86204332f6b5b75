"""Draws facts and preferences from a closed run with an LLM, if one is configured."""
