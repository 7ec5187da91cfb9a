"""ELAN's `.eaf`: the annotations of its independent tiers (EAF 3.0)."""

import mimetypes
import os
import re
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote
from xml.etree.ElementTree import Element, SubElement, indent, parse, tostring

from sensors.core.errors import refusing
from sensors.formats.common.text import well_formed

_SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")
_ESCAPED = re.compile(r"[%\x00-\x1f\ud800-\udfff]")


def read(path: Path) -> list[dict[str, Any]]:
    """An annotation with no text has its tier's name. `path` holds the links to the first medium that is not sound."""
    with refusing("is cut short or is not XML; save it again in ELAN"):
        document = parse(path).getroot()
    with well_formed("ELAN"):
        media = (medium.attrib for medium in document.iter("MEDIA_DESCRIPTOR"))
        medium = next((medium for medium in media if not medium.get("MIME_TYPE", "").startswith("audio")), {})
        urls = (medium.get(name) for name in ("RELATIVE_MEDIA_URL", "MEDIA_URL"))
        links = tuple(
            unquote(re.sub(r"^file:(/+(?=\w:|\.)|//)?", "", url), errors="surrogateescape") for url in urls if url
        )
        slots = {slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE", "") for slot in document.iter("TIME_SLOT")}

        def seconds(slot: str) -> float:
            return (float(slots[slot]) + float(medium.get("TIME_ORIGIN", 0))) / 1000

        return [
            {
                "path": links,
                "label": (annotation.findtext("ANNOTATION_VALUE") or "").strip() or tier.attrib["TIER_ID"],
                "start": seconds(annotation.attrib["TIME_SLOT_REF1"]),
                "end": seconds(annotation.attrib["TIME_SLOT_REF2"]),
                "subject": tier.get("PARTICIPANT") or None,
                "tier": tier.attrib["TIER_ID"],
            }
            for tier in document.iter("TIER")
            if "PARENT_REF" not in tier.attrib
            for annotation in tier.iter("ALIGNABLE_ANNOTATION")
        ]


def encode(rows: list[dict[str, Any]], folder: Path) -> bytes:
    """The intervals of one recording. Those of a tier may not overlap, so one that would goes to a further tier."""
    now, recording = datetime.now(UTC).isoformat(timespec="seconds"), Path(rows[0]["path"])
    document = Element("ANNOTATION_DOCUMENT", _SCHEMA, AUTHOR="", DATE=now, FORMAT="3.0", VERSION="3.0")
    header = SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    medium = SubElement(header, "MEDIA_DESCRIPTOR", MEDIA_URL=recording.as_uri())
    medium.set("MIME_TYPE", mimetypes.guess_type(recording.name)[0] or "unknown")
    if recording.anchor == folder.anchor:
        relative = Path(os.path.relpath(recording, folder)).as_posix()
        medium.set("RELATIVE_MEDIA_URL", f"./{_ESCAPED.sub(lambda odd: quote(os.fsencode(odd[0])), relative)}")
    order = SubElement(document, "TIME_ORDER")
    moments = sorted((round(1000 * row[end]), place, end) for place, row in enumerate(rows) for end in ("start", "end"))
    slots = {(place, end): f"ts{number}" for number, (_, place, end) in enumerate(moments, 1)}
    for milliseconds, place, end in moments:
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=slots[place, end], TIME_VALUE=str(max(milliseconds, 0)))
    tiers: dict[str, tuple[Element, float]] = {}
    for place, row in sorted(enumerate(rows), key=lambda pair: pair[1]["start"]):
        subject = _NOT_IN_XML.sub("", str(row.get("subject") or ""))
        stem = _NOT_IN_XML.sub("", str(row.get("tier") or subject or "labels"))
        for name in (stem if number == 1 else f"{stem} {number}" for number in count(1)):
            if name not in tiers:
                tier = SubElement(document, "TIER", LINGUISTIC_TYPE_REF="label", PARTICIPANT=subject, TIER_ID=name)
                break
            tier, taken_until = tiers[name]
            if taken_until <= row["start"] and tier.get("PARTICIPANT") == subject:
                break
        tiers[name] = tier, row["end"]
        annotation = SubElement(SubElement(tier, "ANNOTATION"), "ALIGNABLE_ANNOTATION", ANNOTATION_ID=f"a{place + 1}")
        annotation.attrib |= {"TIME_SLOT_REF1": slots[place, "start"], "TIME_SLOT_REF2": slots[place, "end"]}
        SubElement(annotation, "ANNOTATION_VALUE").text = _NOT_IN_XML.sub("", str(row["label"]))
    SubElement(document, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="label", TIME_ALIGNABLE="true")
    indent(document)
    return tostring(document, "UTF-8", xml_declaration=True)
