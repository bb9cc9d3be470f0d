#!/usr/bin/env python3
"""Turns result files into one HTML page; see --help."""

from environment import run_command

run_command("report")
