"""Reading the feed, by the page or as a stream."""
