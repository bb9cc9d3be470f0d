"""The command lines behind scripts/report.py, export.py and scan.py. Each main() returns the exit status."""
