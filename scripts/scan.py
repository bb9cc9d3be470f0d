#!/usr/bin/env python3
"""Measures a job over many settings; see --help."""

from environment import run_command

run_command("scan", better_with="matplotlib")
