"""`body4d face`."""

from tasks.commands.identity import identity_commands

app = identity_commands("face4d.recognition:FaceModality", "Track, fuse and recognise faces in depth.", "auto")
