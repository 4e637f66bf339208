/* THFloatStorage and its siblings, which are lt_storage with a typed `data`. */
#ifndef LUATORCH_TH_STORAGE_H
#define LUATORCH_TH_STORAGE_H

#include "THGeneral.h"

/* Each element type, with its C type. */
#define LT_TH_EACH_TYPE(DO) \
  DO(Byte, unsigned char)   \
  DO(Char, char)            \
  DO(Short, short)          \
  DO(Int, int)              \
  DO(Long, long)            \
  DO(Half, THHalf)          \
  DO(Float, float)          \
  DO(Double, double)

#define LT_TH_STORAGE(Name, Element) \
  typedef struct TH##Name##Storage { \
    LT_STORAGE_FIELDS(Element);      \
  } TH##Name##Storage;
LT_TH_EACH_TYPE(LT_TH_STORAGE)

#define THStorage TH_CONCAT_3(TH, Real, Storage)
#define THStorage_(name) TH_CONCAT_4(TH, Real, Storage_, name)
#define TH_STORAGE_GET(s, i) ((s)->data[i])
#define TH_STORAGE_SET(s, i, value) (TH_STORAGE_GET(s, i) = (value))

/* For setFlag and clearFlag. */
enum {
  TH_STORAGE_REFCOUNTED = 1,
  TH_STORAGE_RESIZABLE = 2,
  TH_STORAGE_FREEMEM = 4,
  TH_STORAGE_VIEW = 8
};

#define TH_GENERIC_FILE "functions/storage.h"
#include "every_type.h"

TH_API THDescBuff THLongStorage_sizeDesc(const THLongStorage* sizes);

#endif
