"""Reading each kind of bin in bounded pages. Nothing here writes."""
