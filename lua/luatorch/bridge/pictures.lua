-- How packages show things in a notebook. These two functions are nil elsewhere:
--   pictures.show_inline(path) shows a picture, a sound or a film, which it reads at once. Any but a
--     PNG or JPEG file needs its usual suffix.
--   pictures.publish(bundle [, id]) shows a table of contents by MIME type, in the place of what was
--     shown under the same id.
local pictures = {}

-- Shows the PNG that `write(path)` makes, and keeps no file.
function pictures.show_written(write)
  local path = os.tmpname()
  local ok, problem = pcall(function()
    write(path)
    pictures.show_inline(path)
  end)
  os.remove(path)
  if not ok then
    error(problem, 0)
  end
end

-- What to do as each cell ends, for pictures that several calls build up.
pictures.finishers = {}

function pictures.finish_cell()
  for _, finish in ipairs(pictures.finishers) do
    finish()
  end
end

return pictures
