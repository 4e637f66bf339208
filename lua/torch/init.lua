-- The torch package.
_G.torch = {}
package.loaded.torch = torch

require('torch.objects')
require('torch.storage')
require('torch.tensor')
require('torch.settings')
require('torch.timer')
require('torch.random')
require('torch.t7')
require('torch.include')
require('torch.CmdLine')
require('torch.Tester')
require('torch.distributed')
require('luatorch.bridge.host').import('declarations').register()
require('torch.header').extend_element_size()

return torch
