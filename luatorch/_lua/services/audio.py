"""Sound files and short-time Fourier transforms, for the audio package.

As in SoX, which the original used, samples have the range of a 32-bit integer.
"""

import io
import os
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from luatorch._files.atomic import replacing
from luatorch._lua.errors import PlainError
from luatorch._lua.services.datafiles import blaming, from_extra, path_of, reading

_FULL_SCALE = 2.0**31
_BLOCK = 1 << 15  # frames; libsndfile's Vorbis encoder overflows the stack on much more
_FORMAT_ALIASES = {"AIF": "AIFF", "SND": "AU", "SPH": "NIST", "VORBIS": "OGG"}
_COUNT = struct.Struct("<q")  # of samples, before a compressed sound

# Each is a function of the position, from 0 to 1.
_WINDOWS: dict[str, Callable[[Any], Any]] = {
    "rect": np.ones_like,
    "hamming": lambda t: 0.53836 - 0.46164 * np.cos(2 * np.pi * t),
    "hann": lambda t: np.sin(np.pi * t) ** 2,
    "bartlett": lambda t: 1 - np.abs(2 * t - 1),
}


def _decode(file: Any) -> tuple[Any, int]:
    soundfile = from_extra("audio", "soundfile")
    try:
        with soundfile.SoundFile(file) as sound:
            # In blocks, since a damaged header may claim any length.
            blocks = [sound.read(_BLOCK, always_2d=True)]
            while len(blocks[-1]):
                blocks.append(sound.read(_BLOCK, always_2d=True))
    except soundfile.LibsndfileError as error:
        raise ValueError(error.error_string) from None
    samples = np.concatenate(blocks)
    if not len(samples):
        raise ValueError("it has no samples")
    samples *= _FULL_SCALE
    return samples.round(out=samples).clip(-_FULL_SCALE, _FULL_SCALE - 1, samples), sound.samplerate


def _encode(tensor: Any, rate: float, extension: str) -> memoryview:
    soundfile = from_extra("audio", "soundfile")
    file_format = _FORMAT_ALIASES.get(extension.upper(), extension.upper())
    if file_format not in soundfile.available_formats():
        known = ", ".join(sorted(soundfile.available_formats())).lower()
        raise ValueError(f"'{extension}' is not one of the formats {known}")
    subtypes = soundfile.available_subtypes(file_format)
    subtype = next((name for name in ("PCM_32", "PCM_24") if name in subtypes), None)
    samples, contents = np.asarray(tensor), io.BytesIO()
    try:
        with soundfile.SoundFile(
            contents, "w", int(rate), samples.shape[1], subtype, format=file_format
        ) as sound:
            for start in range(0, len(samples), _BLOCK):
                block = np.nan_to_num(samples[start : start + _BLOCK].astype(float))
                block = block.clip(-_FULL_SCALE, _FULL_SCALE - 1)
                sound.write(block.astype(np.int32) if subtype else block / _FULL_SCALE)
    except soundfile.LibsndfileError as error:
        raise ValueError(error.error_string) from None
    return contents.getbuffer()


def load(name: str | bytes) -> tuple[Any, int]:
    path = path_of(name)
    with (
        reading("audio", path, "a sound in a format that libsndfile reads"),
        open(path, "rb") as file,
    ):
        return _decode(os.dup(file.fileno()))


def save(name: str | bytes, tensor: Any, rate: float) -> None:
    path = path_of(name)
    with blaming(f"audio: cannot save {path}"), replacing(path) as file:
        file.write(_encode(tensor, rate, os.path.splitext(path)[1][1:]))


def compress(tensor: Any, rate: float, extension: str) -> Any:
    with blaming("audio: cannot compress the tensor"):
        contents = bytearray(_COUNT.pack(tensor.numel())) + _encode(tensor, rate, extension)
        return np.frombuffer(contents, np.int8)


def decompress(tensor: Any) -> tuple[Any, int]:
    with blaming("audio: cannot decompress the tensor"):
        contents = np.asarray(tensor).tobytes()
        samples, rate = _decode(io.BytesIO(contents[_COUNT.size :]))
        return samples[: _COUNT.unpack_from(contents)[0] // samples.shape[1]], rate


def stft(result: Any, signal: Any, size: int, window_name: str, stride: int) -> None:
    """Fills frames x frequencies x 2. As in the original, the highest frequency comes first."""
    if window_name not in _WINDOWS:
        raise PlainError(f"audio: the window is one of {', '.join(_WINDOWS)}; got {window_name}")
    window = _WINDOWS[window_name](np.linspace(0, 1, size))
    frames = np.lib.stride_tricks.sliding_window_view(np.asarray(signal).reshape(-1), size)[
        ::stride
    ]
    out, step = np.asarray(result), max(_BLOCK * 8 // size, 1)
    for start in range(0, len(frames), step):
        spectra = np.fft.rfft(frames[start : start + step] * window)[:, ::-1]
        out[start : start + step] = np.stack([spectra.real, spectra.imag], -1)


EXPORTS = {f.__name__: f for f in (load, save, compress, decompress, stft)}
