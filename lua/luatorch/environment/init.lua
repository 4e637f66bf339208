-- What a script finds loaded before its first line.

-- Networks call many small functions from many places; the default limits flush compiled code.
jit.opt.start('maxtrace=8000', 'maxmcode=16384', 'maxrecord=8000', 'maxsnap=1000')

require('torch')
require('xlua')
require('luatorch.environment.globals')
require('luatorch.environment.packages')
require('luatorch.environment.require')
require('luatorch.environment.interactive')
