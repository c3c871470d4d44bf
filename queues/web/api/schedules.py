"""The API's calls on schedules."""
