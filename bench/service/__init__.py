"""Measures `dbsync serve`."""
