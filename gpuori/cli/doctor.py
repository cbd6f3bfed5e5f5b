import json
import textwrap

import typer

import gpuori
from gpuori.cli.options import Json
from gpuori.cli.terminal import show_result


def doctor(as_json: Json = False) -> None:
    """Say which backends work here, and what to install for the rest."""
    findings = []
    for found in gpuori.doctor():
        findings.append(found)
        if not as_json:
            label = f"{found.part:14}{'works' if found.works else 'no':7}"
            indent = " " * len(label)
            show_result(textwrap.fill(found.detail, 100, initial_indent=label, subsequent_indent=indent))
    if as_json:
        show_result(json.dumps([found._asdict() for found in findings]))
    if not findings[0].works:
        raise typer.Exit(1)
