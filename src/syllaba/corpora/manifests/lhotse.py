"""Lhotse's cut manifests, and its pairs of recording and supervision manifests."""

from collections.abc import Iterator
from pathlib import Path

from syllaba.core.errors import ErrorCollector
from syllaba.corpora.manifests.rows import ManifestRow
from syllaba.data.transcripts.json_lines import JsonObject, read_json_objects


def is_lhotse_object(item: JsonObject) -> bool:
    """Whether `item` is a cut, a mixed cut or a supervision."""
    is_supervision = "recording_id" in item and not {"audio_filepath", "path", "wav"} & item.keys()
    return "supervisions" in item or "tracks" in item or is_supervision


def get_recordings_path(supervisions_path: Path) -> Path:
    return supervisions_path.with_name(supervisions_path.name.replace("supervision", "recording"))


def read_lhotse_rows(path: Path, encoding: str, errors: ErrorCollector) -> Iterator[ManifestRow]:
    recordings: dict[str, JsonObject] = {}
    if (recordings_path := get_recordings_path(path)) != path and recordings_path.is_file():
        items = read_json_objects(recordings_path, encoding)
        recordings = {str(item.get("id")): item for _, item in items}
    # Adjacent cuts both list a supervision that crosses their boundary.
    seen = set()
    for line_number, item in read_json_objects(path, encoding):
        try:
            for cells in _convert_item(item, recordings):
                if (key := (cells["id"], cells["path"], cells["start"])) not in seen:
                    seen.add(key)
                    yield ManifestRow(path, line_number, cells)
        except KeyError as error:
            errors.add_parse_error(path, line_number, f"the Lhotse object has no key {error}")
        except (ValueError, TypeError, AttributeError) as error:
            errors.add_parse_error(path, line_number, f"unsupported Lhotse object: {error}")


def _convert_item(item: JsonObject, recordings: dict[str, JsonObject]) -> Iterator[dict[str, str]]:
    if "tracks" in item:
        raise ValueError("a MixedCut has no audio file; give the cuts from before mixing")
    if "supervisions" in item:
        # A supervision's start is relative to its cut's.
        for supervision in item["supervisions"]:
            yield _convert_supervision(supervision, item["recording"], item["start"])
    elif recording := recordings.get(str(item["recording_id"])):
        yield _convert_supervision(item, recording, 0)
    else:
        raise ValueError(f"no recordings manifest beside it has the id {item['recording_id']}")


def _convert_supervision(
    supervision: JsonObject, recording: JsonObject, offset: float
) -> dict[str, str]:
    if transforms := {item["name"] for item in recording.get("transforms") or ()} - {"Resample"}:
        raise ValueError(f"it has the transform {min(transforms)}; give the unperturbed manifest")
    channel = supervision.get("channel", 0)
    channels = channel if isinstance(channel, list) else [channel]
    sources = [source for source in recording["sources"] if set(channels) & set(source["channels"])]
    if not sources or sources[0]["type"] != "file":
        raise ValueError(f"channel {channel} needs a source of type 'file'")
    source_channels = sources[0]["channels"]
    is_one_of_several = len(channels) == 1 and len(source_channels) > 1
    return {
        "id": str(supervision["id"]),
        "path": str(sources[0]["source"]),
        "text": str(supervision["text"] or ""),
        "start": f"{max(offset + supervision['start'], 0):.6f}",
        "duration": str(supervision["duration"]),
        "channel": chr(ord("A") + source_channels.index(channels[0])) if is_one_of_several else "",
        **({"speaker": str(supervision["speaker"])} if supervision.get("speaker") else {}),
    }
