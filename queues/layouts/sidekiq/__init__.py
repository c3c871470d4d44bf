"""Sidekiq."""
