"""The interactive view of an event."""
