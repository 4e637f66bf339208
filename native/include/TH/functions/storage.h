/* Storages. Whoever gets one from a `new` function frees it. */
#define LT_F(result, name, ...) LT_TH_FUNCTION(result, THStorage_(name), __VA_ARGS__)

LT_F(THStorage*, new, (void), new_storage(kType<real>, 0))
LT_F(THStorage*, newWithSize, (ptrdiff_t count), new_storage(kType<real>, count))
LT_F(THStorage*, newWithSize1, (real a), storage_of<real>({a}))
LT_F(THStorage*, newWithSize2, (real a, real b), storage_of<real>({a, b}))
LT_F(THStorage*, newWithSize3, (real a, real b, real c), storage_of<real>({a, b, c}))
LT_F(THStorage*, newWithSize4, (real a, real b, real c, real d), storage_of<real>({a, b, c, d}))
/* Flag 1 shares the mapping, and flag 2 makes `path` the name of shared memory. */
LT_F(THStorage*, newWithMapping, (const char* path, ptrdiff_t count, int flags),
     map_file(kType<real>, path, count, flags))
/* These two take the memory over, unless TH_STORAGE_FREEMEM is then cleared. */
LT_F(THStorage*, newWithData, (real* elements, ptrdiff_t count),
     adopt(kType<real>, elements, count, &THDefaultAllocator, nullptr))
LT_F(THStorage*, newWithDataAndAllocator,
     (real* elements, ptrdiff_t count, THAllocator* allocator, void* context),
     adopt(kType<real>, elements, count, allocator, context))
LT_F(THStorage*, newWithAllocator, (ptrdiff_t count, THAllocator* allocator, void* context),
     adopt(kType<real>, allocator->malloc(context, checked_product(count, sizeof(real))), count,
           allocator, context))
LT_F(void, retain, (THStorage* s), hold(s))
LT_F(void, free, (THStorage* s), free_storage(s))
LT_F(void, setFlag, (THStorage* s, const char flags), change_flags(storage(s), flags, true))
LT_F(void, clearFlag, (THStorage* s, const char flags), change_flags(storage(s), flags, false))

LT_F(real*, data, (const THStorage* s), Pointer(storage(s).elements()))
LT_F(ptrdiff_t, size, (const THStorage* s), storage(s).size)
LT_F(size_t, elementSize, (void), sizeof(real))
LT_F(real, get, (const THStorage* s, ptrdiff_t i), *static_cast<real*>(element(storage(s), i)))
LT_F(void, set, (THStorage* s, ptrdiff_t i, real value),
     void(*static_cast<real*>(element(storage(s), i)) = value))
LT_F(void, resize, (THStorage* s, ptrdiff_t count), storage(s).resize(count))
LT_F(void, fill, (THStorage* s, real value),
     void(std::fill_n(THStorage_(data)(s), storage(s).size, value)))
LT_F(void, rawCopy, (THStorage* s, real* from),
     void(std::copy_n(from, storage(s).size, THStorage_(data)(s))))

#define LT_COPY(name, From) LT_F(void, name, (THStorage* to, From* from), copy_storage(to, from))
#define LT_COPY_FROM(Name, Element) LT_COPY(copy##Name, TH##Name##Storage)
LT_COPY(copy, THStorage)
LT_TH_EACH_TYPE(LT_COPY_FROM)
#undef LT_COPY_FROM
#undef LT_COPY

#undef LT_F
