"""`body4d rehab`."""

import typer

app = typer.Typer(help="Count and score exercises, and measure mobility.", no_args_is_help=True)
