"""Pages and the JSON API. The only room that imports Flask."""
