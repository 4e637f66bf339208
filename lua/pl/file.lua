-- Short names for what other modules do to one file.
local dir = require('pl.dir')
local path = require('pl.path')
local utils = require('pl.utils')

return {
  access_time = path.getatime,
  copy = dir.copyfile,
  creation_time = path.getctime,
  delete = os.remove,
  modified_time = path.getmtime,
  move = dir.movefile,
  read = utils.readfile,
  write = utils.writefile,
}
