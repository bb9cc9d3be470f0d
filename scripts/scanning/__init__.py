"""The parts of scan.py."""
