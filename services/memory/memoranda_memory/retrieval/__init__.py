"""Search: what is indexed of a memory, how a query is read, and how the hits are ranked and checked."""
