"""The parts of the scan."""
