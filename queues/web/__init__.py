"""Pages and the JSON API. The only package that imports Flask."""
