-- The image package. Each file named here adds its functions to it.
require('torch')
require('xlua')
require('dok')

_G.image = {}

for name in
  ('files geometry warps colour colourmaps grid kernels filters drawing samples display'):gmatch(
    '%S+'
  )
do
  require('image.' .. name)
end

return image
