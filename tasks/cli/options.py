"""Arguments and options that mean the same in every command."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Option

from tasks.cli.terminal import wanted_files

Data = Annotated[
    str, Argument(metavar="DATA", help="A folder of label/recording, a manifest, or a public data set's folder.")
]
Paths = Annotated[list[str], Argument(metavar="PATH...", help="Recordings.")]
Model = Annotated[str, Argument(metavar="MODEL", help="A file written by `body4d train`.")]
Json = Annotated[bool, Option("--json", help="Print JSON Lines and nothing else.")]
Method = Annotated[str, Option(help="The temporal model: default, or one family such as dtw or covariance.")]
Task = Annotated[
    str | None,
    Option(help="action, gait, emotion, expression or surface. By default, from the recordings."),
]
View = Annotated[list[str] | None, Option(help="Views in place of the usual ones, such as bones+velocity. Repeatable.")]
Target = Annotated[
    str | None, Option(metavar="COLUMN", help="Learn the number in this column of the manifest, and not the label.")
]
Neutral = Annotated[
    str | None, Option(metavar="PATH", help="This person's face at rest or, for emotion, their neutral walk.")
]
Sources = Annotated[
    list[str], Argument(metavar="SOURCE...", help="webcam, azure, realsense (as in webcam:1), or recordings.")
]
Realtime = Annotated[bool, Option("--realtime", help="Play recordings at their true speed, like a camera.")]
Height = Annotated[float | None, Option(metavar="METRES", help="The person's height, to scale the recording by.")]
Top = Annotated[int, Option(min=0, help="How many to rank; 0 for all.")]
Folds = Annotated[int | None, Option(min=2, help="How many folds to deal the people or recordings into.")]
Seed = Annotated[int, Option(min=0, help="Seeds the dealing of folds, and any method that draws at random.")]
Scheduler = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Run on Dask: a scheduler's address, or local for a cluster on this machine."),
]
NewModel = Annotated[str, Option("--output", "-o", metavar="MODEL", help="The model file to write.")]
Report = Annotated[str | None, Option(metavar="HTML", help="Also write a report page.")]
Csv = Annotated[str | None, Option("--csv", metavar="CSV", help="Also write the results as a table.")]
Force = Annotated[bool, Option("--force", help="Replace files that exist.")]
Reading = dict[str, Any]

# One entry for each field of `sensors.formats.options.ReadOptions`.
_READING = {
    "units": Annotated[str | None, Option(help="m, cm, mm, in or none. By default, worked out from the body.")],
    "up": Annotated[str | None, Option(help="The axis that points up, such as y, -y or z. By default, worked out.")],
    "handed": Annotated[str | None, Option(help="The axes: right, or left as in Unity. By default, worked out.")],
    "rate": Annotated[float | None, Option(help="Frames a second, in place of the file's own times.")],
    "layout": Annotated[str | None, Option(help="For unnamed joints: a layout such as kinect-v2, or their names.")],
    "columns": Annotated[str | None, Option(help="For a table with no header: its columns, as in time,x,y,z,state.")],
    "picture": Annotated[str | None, Option(help="For landmarks from 0 to 1: the picture's size, as in 1080x1920.")],
    "pattern": Annotated[str | None, Option(help='Labels and subjects from file names, as in "{subject}_{label}_*".')],
    "people": Annotated[int | None, Option(help="How many people to look for in a video. By default, 4.")],
    "track": Annotated[
        int | None, Option(min=0, help="Read only this person, by the number that `info` and `view` show.")
    ],
    "bundle": Annotated[str | None, Option(help="A MediaPipe .task file in place of the official one.")],
    "kind": Annotated[
        str | None,
        Option("--as", help="What to take from a source that has several: skeleton, hands, depth or face."),
    ],
}


def reads_recordings(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of the readers. It receives them together, as `reading`.

    Nothing that it reads is cached unless it asks for that, which a command that identifies people never does.
    """

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        from sensors._runtime.cache import caching, tidy

        reading = {name: arguments.pop(name) for name in _READING}
        tidy()
        token = wanted_files.set([str(arguments[name]) for name in ("output", "csv", "report") if arguments.get(name)])
        try:
            with caching(False):
                command(reading=reading, **arguments)
        finally:
            wanted_files.reset(token)

    own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name != "reading"]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in _READING.items()
    ]
    vars(wrapper)["__signature__"] = inspect.Signature([*own, *added])
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
    return wrapper
