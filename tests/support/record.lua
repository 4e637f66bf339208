-- usage, with the real Torch7's th: th tests/support/record.lua tests/FOLDER/test_NAME.lua
-- Runs the file's `check.test` cases, and writes tests/FOLDER/recorded/NAME.txt.
assert(
  not package.loaded['luatorch.setup'],
  'values are recorded from the real Torch7, not luatorch'
)
package.path = paths.dirname(paths.thisfile()) .. '/?.lua;' .. package.path
os.exit(require('check').record(arg[1]) == 0 and 0 or 1)
