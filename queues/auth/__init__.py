"""Users, tokens and sign-ins."""
