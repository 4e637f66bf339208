/* Single random numbers. A THGenerator is the object of a torch.Generator, such as torch._gen. */
#ifndef LUATORCH_TH_RANDOM_H
#define LUATORCH_TH_RANDOM_H

#include "THGeneral.h"

typedef struct THGenerator THGenerator;

#include "functions/generator.h"

#endif
