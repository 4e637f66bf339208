-- Listing, making, copying and removing folders.
local List = require('pl.List')
local filesystem = require('luatorch.bridge.filesystem')
local path = require('pl.path')
local utils = require('pl.utils')

local dir = {}

local function checked_folder(name)
  return (utils.assert_arg(1, name, 'string', path.isdir, 'not a directory', 3))
end

-- Whether a name matches a shell pattern of * and ?.
function dir.fnmatch(name, mask)
  return name:find('^' .. utils.escape(mask):gsub('%%(.)', { ['*'] = '.*', ['?'] = '.' }) .. '$')
    ~= nil
end

function dir.filter(names, mask)
  return List(names):filter(dir.fnmatch, mask)
end

-- The names of a folder's subfolders, and of everything else in it.
local function contents(folder)
  local folders, others = List(), List()
  for i, name in ipairs(filesystem.list(folder) or {}) do
    if i > 2 then -- after '.' and '..'
      (path.isdir(path.join(folder, name)) and folders or others):append(name)
    end
  end
  return folders, others
end

function dir.getdirectories(folder)
  return contents(checked_folder(folder)):map(utils.bind1(path.join, folder))
end

function dir.getfiles(folder, mask)
  local _, names = contents(checked_folder(folder))
  return dir.filter(names, mask or '*'):map(utils.bind1(path.join, folder)):filter(path.isfile)
end

local function visit(folder, is_bottom_up, follows_links)
  local folders, files = contents(folder)
  if not is_bottom_up then
    coroutine.yield(folder, folders, files)
  end
  for _, name in ipairs(folders) do
    if follows_links or not path.islink(path.join(folder, name)) then
      visit(path.join(folder, name), is_bottom_up, follows_links)
    end
  end
  if is_bottom_up then
    coroutine.yield(folder, folders, files)
  end
end

-- Iterates over each folder below `root`, with the names of its subfolders and of its files.
function dir.walk(root, is_bottom_up, follows_links)
  checked_folder(root)
  return coroutine.wrap(function()
    visit(root, is_bottom_up, follows_links)
  end)
end

-- Iterates over each path below `root`, and whether it is a folder.
function dir.dirtree(root)
  local walk = dir.walk(root, false, true)
  return coroutine.wrap(function()
    for folder, _, files in walk do
      if folder ~= root then
        coroutine.yield(folder, true)
      end
      for _, name in ipairs(files) do
        coroutine.yield(path.join(folder, name), false)
      end
    end
  end)
end

-- The files at any depth whose whole path matches `mask`.
function dir.getallfiles(root, mask)
  local files = List()
  for name, is_folder in dir.dirtree(root or '.') do
    if not is_folder and dir.fnmatch(name, mask or '*') then
      files:append(name)
    end
  end
  return files
end

function dir.makepath(name)
  local _, problem = require('paths').mkdir(utils.assert_string(1, name))
  if not path.isdir(name) then
    return nil, problem
  end
  return true
end

function dir.rmtree(folder)
  if path.islink(checked_folder(folder)) then
    return false, 'will not follow symlink'
  end
  return require('paths').rmall(folder, 'yes')
end

local function transfer(verb, source, target, overwrites)
  utils.assert_string(1, source)
  if path.isdir(utils.assert_string(2, target)) then
    target = path.join(target, path.basename(source))
  end
  if overwrites == false and path.exists(target) then
    return false, 'cannot overwrite destination'
  end
  local ok, reason = filesystem[verb](source, target)
  if not ok then
    return false, ("cannot %s '%s' to '%s': %s"):format(verb, source, target, reason)
  end
  return true
end

dir.copyfile, dir.movefile = utils.bind1(transfer, 'copy'), utils.bind1(transfer, 'move')

return dir
