package = 'mish'
version = 'scm-1'
source = { url = '.' }
description = { summary = 'A layer with C kernels, packaged as Torch7 did it', license = 'BSD-3-Clause' }
dependencies = { 'torch >= 7.0', 'nn >= 1.0' }
build = {
  type = 'cmake',
  variables = {
    CMAKE_BUILD_TYPE = 'Release',
    CMAKE_INSTALL_PREFIX = '$(PREFIX)',
    CMAKE_PREFIX_PATH = '$(LUA_BINDIR)/..',
  },
}
