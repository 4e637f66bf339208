from pathlib import Path

from luatorch._ops import TABLES


def test_the_records_are_those_of_the_declared_ops(lua):
    folder = Path(__file__).parent
    path = f"{folder}/?.lua;{folder.parent}/support/?.lua;"
    lua.execute("package.path = ... .. package.path", path)
    recorded = lua.execute(
        "local names = {} for name in pairs(require('records')) do names[#names + 1] = name end"
        " return table.concat(names, ' ')"
    )
    declared = {
        name if table.owner == "Tensor" else f"{table.owner}.{name}"
        for table in TABLES
        for name in table
    }
    assert set(recorded.split()) == declared
