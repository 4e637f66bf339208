"""Reads Caffe's files for the loadcaffe package, which builds the layers."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf import text_format

from luatorch._lua.errors import PlainError
from luatorch._lua.services.caffe import network, schema, weights
from luatorch._lua.services.caffe.network import Network, Step
from luatorch._lua.services.datafiles import path_of, reading


def _network(path: str, message: Any, *, select_phase: bool) -> Network:
    try:
        return network.of_message(message, select_phase=select_phase)
    except NotImplementedError as error:
        raise PlainError(f"loadcaffe: cannot load {path}: {error}") from None


def _read_prototxt(path: str) -> Network:
    with reading("loadcaffe", path, "a Caffe .prototxt"):
        contents = Path(path).read_bytes()
        text = contents.decode(json.detect_encoding(contents), "replace")
        if not text.strip():
            raise ValueError("it has no text")
        message = schema.net_class()()
        text_format.MergeLines(text.splitlines(), message, allow_unknown_field=True)
        return _network(path, message, select_phase=True)


def _reading_weights(path: str) -> Any:
    return reading("loadcaffe", path, "a .caffemodel", "caffemodel")


def _read_caffemodel(path: str) -> Network:
    with _reading_weights(path):
        stored = _network(path, weights.read_net(path), select_phase=False)
        if not stored.steps:
            raise ValueError("it has no layers")
        for step in stored.steps:
            for blob in step.blobs:
                weights.sizes(blob)
        return stored


def _is_self_contained(stored: Network, known_types: set[str]) -> bool:
    """Whether the .caffemodel describes a whole chain, and not just weights or a graph."""
    return (
        stored.is_chain()
        and not all(step.blobs for step in stored.steps)
        and all(step.type in known_types for step in stored.steps)
        and all("num_output" in s.settings for s in stored.steps if "group" in s.settings)
    )


def _report_differences(stored: Network, described: Network, prototxt: str) -> None:
    def essence(steps: list[Step]) -> dict[str, Any]:
        # Training ends in a loss where deployment ends in a softmax.
        return {s.name: (s.type, s.settings) for s in steps if not s.type.startswith("Softmax")}

    ours, theirs = essence(stored.steps), essence(described.steps)
    names = [name for name in ours | theirs if ours.get(name) != theirs.get(name)]
    if names and theirs:
        print(
            f"loadcaffe: as in Torch7, the layers are the .caffemodel's. {prototxt} differs in: "
            + ", ".join(names),
            file=sys.stderr,
        )


def _choose(stored: Network, prototxt: str, caffemodel: str, known_types: set[str]) -> Network:
    """Torch7 builds the .caffemodel's own layers. The .prototxt serves where that cannot work."""
    described = _read_prototxt(prototxt)
    blobs = {step.name: step.blobs for step in stored.steps}
    if not described.steps or _is_self_contained(stored, known_types):
        _report_differences(stored, described, prototxt)
        chosen = stored
    else:
        chosen = replace(
            described, steps=[replace(s, blobs=blobs.get(s.name, [])) for s in described.steps]
        )
    for step in chosen.steps:
        if step.type not in known_types:
            raise PlainError(
                f"loadcaffe: the layer '{step.name}' has the type {step.type}, which is not "
                f"supported. To load the rest, remove it from {prototxt}"
            )
        if step.type in network.WEIGHTED and len(step.inputs) == 1 and not step.blobs:
            raise PlainError(
                f"loadcaffe: {caffemodel} has no weights for the layer '{step.name}': it is cut "
                f"off, or does not belong with {prototxt}"
            )
    return chosen


def read(prototxt: str | bytes, caffemodel: str | bytes, known_types: str) -> dict[str, Any]:
    """The network. Each blob has its `sizes`, and `copy_to(tensor)` for a contiguous one."""
    path = path_of(caffemodel)
    net = _choose(_read_caffemodel(path), path_of(prototxt), path, set(known_types.split()))

    def exported(blob: Any) -> dict[str, Any]:
        def copy_to(tensor: Any) -> None:
            with _reading_weights(path):
                weights.copy(path, blob, np.asarray(tensor).reshape(-1))

        sizes = weights.sizes(blob)
        return {"sizes": sizes, "count": np.prod(sizes, dtype=np.int64), "copy_to": copy_to}

    return {
        "steps": [vars(step) | {"blobs": [*map(exported, step.blobs)]} for step in net.steps],
        "inputs": net.inputs(),
        "outputs": net.outputs(),
        "ranks": net.ranks,
        "is_chain": net.is_chain(),
        "left_out": net.left_out,
    }


EXPORTS = {"read": read}
