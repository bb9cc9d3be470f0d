#!/usr/bin/env python3
"""Converts a result file to ROOT or Parquet; see --help."""

from environment import run_command

run_command("export")
