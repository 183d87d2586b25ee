"""The commands. Each imports its dependencies when it runs, so that --help is fast."""

import json
import re
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from hstsdk.cli.options import Verbose, Version
from hstsdk.errors import HstError, ScanError, translate_os_errors

app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

Model = Annotated[Path, Argument(help="A model directory, a .pte, an .mlpackage or an .onnx.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON, not a table.")]
Columns = Annotated[
    list[str] | None,
    Option(
        metavar="ROLE=NAME,...",
        help="Columns that are not recognized, as in x=Across,y=Up,floor=Deck. Other roles: "
        "lon, lat, level, building, device, time, walk, scan, id, rssi, age_ms, ssid.",
    ),
]
_SURVEY_HELP = "Files, archives or directories; ujiindoorloc; or the simulated demo or demo-walks."


@app.callback()
def parse_global_options(version: Version = False, verbose: Verbose = False) -> None:
    """Train an indoor localization model on a survey, and export it for phones."""


@app.command()
def train(
    surveys: Annotated[list[str] | None, Argument(help=_SURVEY_HELP, show_default="demo")] = None,
    output: Annotated[Path, Option("--output", "-o", help="The model directory.")] = Path("model"),
    arch: Annotated[
        str, Option(help="hst-lite, or the paper's linked-dnn, linked-cnn, simo-dnn or cnnloc.")
    ] = "hst-lite",
    seed: Annotated[int, Option(help="The same seed gives the same model.")] = 0,
    device: Annotated[str, Option(help="auto, cpu, cuda or mps.")] = "auto",
    crs: Annotated[str | None, Option(help="The planar CRS of x and y, such as EPSG:3857.")] = None,
    columns: Columns = None,
    verbose: Verbose = False,
) -> None:
    """Train a model on a survey."""
    from hstsdk.cli import console
    from hstsdk.cli.output import print_training_result
    from hstsdk.survey.loading import read_survey

    survey = read_survey(surveys or "demo", columns=_parse_column_roles(columns), crs=crs)
    from hstsdk.training import pipeline  # After reading, so that an invalid survey fails fast.

    with console.show_training_progress(survey) as on_progress:
        manifest = pipeline.train(
            survey, output, arch=arch, seed=seed, device=device, on_progress=on_progress
        )
    print_training_result(manifest, output)
    console.print_next_command("export", output, "--target", "android")


@app.command()
def export(
    model: Annotated[Path, Argument(help="A model directory.")] = Path("model"),
    *,
    target: Annotated[str, Option(help="android (.pte), ios (.mlpackage) or onnx.")],
    output: Annotated[Path, Option("--output", "-o", help="The output directory.")] = Path("out"),
    verbose: Verbose = False,
) -> None:
    """Quantize a model into one file, and check that file in its runtime."""
    import hstsdk_export
    from hstsdk.cli import console
    from hstsdk.cli.output import print_export_result

    with console.show_spinner(f"Exporting {model}"):
        result = hstsdk_export.export(model, target, output)
    print_export_result(result)
    survey = "demo" if result.manifest.simulated else "TEST_SURVEY"
    console.print_next_command("evaluate", result.path, survey)


@app.command()
def evaluate(
    model: Model,
    surveys: Annotated[list[str], Argument(help=_SURVEY_HELP + " A name selects its test split.")],
    as_json: AsJson = False,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write a report with error maps.")
    ] = None,
    track: Annotated[
        bool, Option("--track", help="Filter each trajectory with a tracker. Scans need times.")
    ] = False,
    columns: Columns = None,
    verbose: Verbose = False,
) -> None:
    """Measure a model's error on scans with known positions."""
    from hstsdk.artifacts.detection import detect_model_format
    from hstsdk.cli import console, output
    from hstsdk.evaluation import evaluator
    from hstsdk.survey.loading import read_survey

    survey = read_survey(surveys, "test", columns=_parse_column_roles(columns))
    result = evaluator.evaluate(model, survey, report=report, track=track)
    console.print_survey_summary(survey)
    if as_json:
        print(json.dumps(asdict(result), indent=2))
    else:
        output.print_evaluation_result(result)
    if result.overlap_warning:
        console.print_note(f"warning: {result.overlap_warning}")
    if report:
        console.print_note(f"Wrote {report}.")
    if detect_model_format(model) == "directory":
        console.print_next_command("export", model, "--target", "android")
    else:
        console.print_next_command("locate", model, "SCANS.jsonl")


@app.command()
def locate(
    model: Model,
    scans: Annotated[
        str, Argument(help='JSON Lines such as {"a4:2b:b0:11:0c:7e": -58}; - for stdin.')
    ],
    detect_outside: Annotated[bool, Option(help="Reject scans outside the surveyed area.")] = True,
    track: Annotated[
        bool, Option("--track", help='Track one device: {"seconds": 12.5, "scan": {...}} per line.')
    ] = False,
    verbose: Verbose = False,
) -> None:
    """Print one estimate per scan, as JSON Lines."""
    from msgspec import to_builtins

    from hstsdk.cli import console
    from hstsdk.inference.localizer import Localizer
    from hstsdk.inference.scan_stream import read_scan_lines

    with translate_os_errors(ScanError, scans):
        stream = sys.stdin.buffer if scans == "-" else Path(scans).open("rb")  # noqa: SIM115
    with stream:
        localizer = Localizer.load(model, detect_outside)
        is_pipe = not stream.seekable()  # Its writer may block until it reads each estimate.
        tracker = localizer.tracker() if track else None
        for scan, seconds in read_scan_lines(stream, "stdin" if scans == "-" else scans, track):
            estimate = tracker.update(scan, seconds) if tracker else localizer.estimate(scan)
            print(json.dumps(to_builtins(estimate)), flush=is_pipe)
    call = "tracker().update(scan, seconds)" if track else "estimate(scan)"
    console.print_note(f"Next, in an app: Localizer.load({str(model)!r}).{call}")


@app.command()
def inspect(
    sources: Annotated[
        list[str], Argument(metavar="SURVEY...", help=_SURVEY_HELP + " Or a model.")
    ],
    against: Annotated[
        Path | None,
        Option(
            metavar="MODEL", help="Detect drift since this model's survey. Scans need no positions."
        ),
    ] = None,
    as_json: AsJson = False,
    columns: Columns = None,
    verbose: Verbose = False,
) -> None:
    """Show a survey's coverage and problems, a model's summary, or whether to survey again."""
    from hstsdk.cli import console, inspection_output
    from hstsdk.inspection import drift, inspector, model_summary, survey_checks

    result = inspector.inspect(sources, against, columns=_parse_column_roles(columns))
    if not isinstance(result, model_summary.ModelInspection):
        console.print_reader_notes(result.notes)
    if as_json:
        print(json.dumps(asdict(result), indent=2))
    else:
        inspection_output.print_inspection_result(result)
    if isinstance(result, survey_checks.SurveyInspection):
        console.print_next_command("train", *sources, *(f"--columns={c}" for c in columns or ()))
    elif isinstance(result, drift.Drift) and result.survey_again:
        console.print_next_command("train", "NEW_SURVEY")
    else:
        console.print_next_command("evaluate", against or sources[0], "TEST_SURVEY")


def _parse_column_roles(columns: list[str] | None) -> dict[str, str]:
    names_by_role = {}
    # Split only at a comma before "ROLE=", because a column name may contain commas.
    for pair in (pair for text in columns or () for pair in re.split(r",(?=\s*\w+\s*=)", text)):
        role, _, name = map(str.strip, pair.partition("="))
        if not name:
            raise HstError(f"--columns {pair}: expected ROLE=NAME, as in x=Across,y=Up")
        names_by_role[role.lower()] = name
    return names_by_role
