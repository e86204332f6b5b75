"""Text made from other memories: profiles, abstractions and procedures."""
