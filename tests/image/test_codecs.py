"""Files that image.save cannot make."""

import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image

import luatorch

RGB = np.array([[[10, 200, 30], [250, 60, 71]]], np.uint8)


@pytest.fixture(scope="module")
def load():
    image = luatorch.Runtime().require("image")
    return lambda path, *options: np.asarray(image["load"](str(path), *options))


def png(width, height, bits, colour_type, rows):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = struct.pack(">IIBBBBB", width, height, bits, colour_type, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + row for row in rows))
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")
    )


@pytest.mark.parametrize(("channels", "colour_type"), [(1, 0), (2, 4), (3, 2), (4, 6)])
def test_sixteen_bits_are_kept(load, tmp_path, channels, colour_type):
    samples = np.random.default_rng(0).integers(0, 65536, (2, 3, channels)).astype(">u2")
    path = tmp_path / "wide.png"
    path.write_bytes(png(3, 2, 16, colour_type, [row.tobytes() for row in samples]))
    planes = samples.transpose(2, 0, 1)
    np.testing.assert_array_equal(load(path), planes / 65535)
    np.testing.assert_array_equal(load(path, None, "byte"), planes >> 8)


@pytest.mark.parametrize(("bits", "expected"), [(1, [0, 1]), (2, [1 / 3, 1]), (4, [7 / 15, 0])])
def test_few_bits_reach_white(load, tmp_path, bits, expected):
    (path := tmp_path / "narrow.png").write_bytes(png(2, 1, bits, 0, [b"\x70"]))
    np.testing.assert_allclose(load(path), [[expected]])


def test_grey_with_alpha(load, tmp_path):
    Image.fromarray(RGB[..., :2].copy()).save(path := tmp_path / "grey.png")
    assert load(path, None, "byte").tolist() == [[[10, 250]], [[200, 60]]]
    assert load(path, 3, "byte").tolist() == [[[10, 250]]] * 3


def test_a_palette_converts_whatever_the_extension(load, tmp_path):
    Image.fromarray(RGB).quantize(2).save(
        path := tmp_path / "palette.jpg", "PNG", transparency=b"\x80\x40"
    )
    np.testing.assert_array_equal(load(path, None, "byte"), RGB.transpose(2, 0, 1))


def test_cmyk_converts(load, tmp_path):
    Image.new("CMYK", (8, 8), (255, 0, 255, 0)).save(path := tmp_path / "green.jpg")
    np.testing.assert_allclose(load(path)[:, 0, 0], [0, 1, 0], atol=0.02)


def test_unreadable_files_are_named(load, tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    for name in ("cut.jpg", "cut.png"):
        Image.fromarray(noise).save(path := tmp_path / name)
        path.write_bytes(path.read_bytes()[:1500])
    (tmp_path / "text.png").write_text("no picture")
    (tmp_path / "huge.png").write_bytes(png(100_000, 100_000, 8, 2, [b""]))
    reasons = {
        "cut.jpg": "truncated",
        "cut.png": "truncated",
        "text.png": "unable to determine image type",
        "huge.png": "exceeds limit",
        "absent.png": "No such file or directory",
    }
    for name, reason in reasons.items():
        with pytest.raises(luatorch.LuaError, match=f"{name}: .*{reason}"):
            load(tmp_path / name)


@pytest.mark.parametrize(
    ("kind", "length"), [("PNG", 14), ("JPEG", 5), ("GIF", 8), ("BMP", 10), ("TIFF", 6)]
)
def test_a_damaged_header_is_not_called_an_unknown_format(load, tmp_path, kind, length):
    Image.fromarray(RGB).save(path := tmp_path / "picture", kind)
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(luatorch.LuaError, match=f"picture: its {kind} header is damaged"):
        load(path)


def wide_tiff(values, order, planar, deflated, tags):
    """A TIFF of 16-bit `values`, as rows by columns by samples, with a strip for each row."""
    height, width, count = values.shape
    rows = values.transpose(2, 0, 1).reshape(-1, width) if planar else values
    strips = [row.astype(order + "u2").tobytes() for row in rows]
    strips = [zlib.compress(strip) if deflated else strip for strip in strips]
    lengths, body, entries = list(map(len, strips)), b"".join(strips), b""
    fields = {256: [width], 257: [height], 258: [16] * count, 259: [8 if deflated else 1], 262: [2]}
    fields |= {273: 8 + np.cumsum([0, *lengths[:-1]]), 277: [count], 278: [1], 279: lengths}
    fields |= {284: [1 + planar], **tags}
    for tag, items in sorted(fields.items()):
        value = items[0] if len(items) == 1 else 8 + len(body)
        entries += struct.pack(order + "HHII", tag, 4, len(items), value)
        body += struct.pack(f"{order}{len(items)}I", *items)
    header = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, 8 + len(body))
    return header + body + struct.pack(order + "H", len(fields)) + entries + bytes(4)


@pytest.mark.parametrize("deflated", [False, True])
@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("order", "<>")
def test_a_colour_tiff_keeps_16_bits(load, tmp_path, order, planar, deflated):
    values = np.random.default_rng(0).integers(1, 30000, (2, 5, 4)) + np.array([0, 0, 0, 30000])
    colours, last = values[..., :3] / 65535, values[..., 3:] / 65535
    for stored, tags, expected in [
        (values[..., :3], {}, colours),
        (values[..., :3], {274: [6]}, np.rot90(colours, -1)),
        (values, {338: [2]}, values / 65535),
        (values, {338: [1]}, np.dstack([colours / last, last])),
        (values, {262: [5]}, (1 - colours) * (1 - last)),
    ]:
        (path := tmp_path / "a.tif").write_bytes(wide_tiff(stored, order, planar, deflated, tags))
        np.testing.assert_allclose(load(path), expected.transpose(2, 0, 1), 0, 0.51 / 65535)


def test_samples_beyond_sixteen_bits_are_refused(load, tmp_path):
    Image.fromarray(np.array([[100_000, 5]], np.int32)).save(path := tmp_path / "deep.tif")
    with pytest.raises(luatorch.LuaError, match="more than 16 bits"):
        load(path)


@pytest.mark.parametrize(("name", "shape"), [("a.jpg", [3, 1, 2]), ("a.tif", [3, 2, 1])])
def test_only_a_tiff_is_turned_upright_and_its_size_agrees(lua, load, tmp_path, name, shape):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(RGB).save(path := tmp_path / name, exif=exif)
    assert list(load(path).shape) == lua.require("image").getSize(path).tolist() == shape


@pytest.mark.parametrize(
    ("data", "levels"),
    [
        (b"P5 3 1 15\n\0\7\17", [[[0, 7, 15]]]),
        (b"P6 1 1 100\n\1\62\144", [[[1]], [[50]], [[100]]]),
        (b"P2 3 1 7\n0 1 2\n", [[[0, 36, 72]]]),
        (b"P3 1 1 100\n1 50 100\n", [[[2]], [[127]], [[255]]]),
    ],
)
def test_few_levels_load_as_on_torch7(load, tmp_path, data, levels):
    (path := tmp_path / "a.ppm").write_bytes(data)
    assert load(path, None, "byte").tolist() == levels
    np.testing.assert_allclose(load(path), np.array(levels) / 255)


@pytest.mark.parametrize(
    "data", [b"P6 1 1 65535\n\0\1\1\2\377\377", b"P3 1 1 65535\n1 # red\n258 65535"]
)
def test_a_colour_ppm_keeps_16_bits(load, tmp_path, data):
    (path := tmp_path / "a.ppm").write_bytes(data)
    np.testing.assert_allclose(load(path).ravel(), np.array([1, 258, 65535]) / 65535)
    path.write_bytes(data[:-6])
    with pytest.raises(Exception, match="truncated"):
        load(path)


@pytest.mark.parametrize("before", [b"IDAT", b"IEND"])
@pytest.mark.parametrize(
    ("kind", "body", "damage"),
    [
        (b"zTXt", b"note\0\0" + zlib.compress(bytes(2**21)), 0),
        (b"iCCP", b"profile\0\0" + zlib.compress(bytes(2**21)), 0),
        (b"tEXt", b"note\0text", 1),
        (b"pHYs", b"\0", 0),
        (b"tRNS", b"", 0),
    ],
    ids=lambda value: value if len(str(value)) < 8 else "",
)
def test_ancillary_chunks_do_not_stop_a_png(lua, load, tmp_path, kind, body, damage, before):
    data = png(2, 1, 8, 0, [b"\1\2"])
    chunk = struct.pack(">I", len(body)) + kind + body
    at, checksum = data.index(before) - 4, struct.pack(">I", zlib.crc32(kind + body) ^ damage)
    (path := tmp_path / "a.png").write_bytes(data[:at] + chunk + checksum + data[at:])
    assert load(path, None, "byte").tolist() == [[[1, 2]]]
    assert lua.require("image")["getSize"](path).tolist() == [1, 1, 2]
