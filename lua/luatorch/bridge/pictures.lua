-- How packages show a picture in a notebook. `pictures.show_inline` is nil except under `%%lua`,
-- where it is a function of the path of a PNG, JPEG or SVG file, which it reads at once.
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
