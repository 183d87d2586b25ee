"""Runs the command as python -m hstsdk."""

from hstsdk.cli.main import main

main()
