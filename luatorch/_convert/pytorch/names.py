"""Python's names for things that a file named. Nothing else from a file reaches the code."""

import builtins
import collections
import keyword
import re
from collections.abc import Sequence

_LONGEST = 40
# What the generated code uses, and the attributes of nn.Module and nn.Sequential.
_TAKEN = """self torch nn F Net LuaLayer load add_module append apply bfloat16 buffers
    call_super_init children compile cpu cuda double dump_patches eval extend extra_repr float
    forward get_buffer get_extra_state get_parameter get_submodule half insert ipu load_state_dict
    modules mtia named_buffers named_children named_modules named_parameters parameters pop
    requires_grad_ set_extra_state set_submodule share_memory state_dict to to_empty train training
    type xpu zero_grad T_destination"""


def identifier(text: str, fallback: str) -> str:
    name = re.sub(r"[^A-Za-z0-9]+", "_", text[:_LONGEST]).strip("_") or fallback
    name = f"{fallback}_{name}" if name[0].isdigit() or name.startswith("register_") else name
    is_taken = (
        name in _TAKEN.split()
        or keyword.iskeyword(name)
        or name in ("super", "range", "ValueError")
    )
    return f"{name}_" * is_taken or name


def snake_case(class_name: str) -> str:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", class_name.rpartition(".")[2])
    return identifier(words.lower(), "layer")


def class_name(text: str) -> str:
    words = re.findall(r"[A-Za-z0-9]+", text.rpartition(".")[2])
    name = identifier("".join(word[0].upper() + word[1:] for word in words), "Layer")
    return f"{name}_" if hasattr(builtins, name) else name


def distinct(names: Sequence[str]) -> list[str]:
    """The names, with those that occur more than once numbered."""
    counts, numbers = collections.Counter(names), collections.Counter[str]()
    taken, result = set(names), []
    for stem in names:
        name = stem
        while counts[stem] > 1 and name in taken:
            numbers[stem] += 1
            name = f"{stem}{'_' * stem[-1].isdigit()}{numbers[stem]}"
        taken.add(name)
        result.append(name)
    return result


def quoted(text: str) -> str:
    """For a docstring: only letters, digits and harmless marks."""
    return re.sub(r"[^A-Za-z0-9 _.,:;()+=/-]", "?", text[:200])
