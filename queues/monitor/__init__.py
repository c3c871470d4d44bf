"""Sampling the servers, and keeping trends and history."""
