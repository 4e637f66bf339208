#define LT_F(result, name, ...) LT_TH_FUNCTION(result, THRandom_##name, __VA_ARGS__)

LT_TH_FUNCTION(THGenerator*, THGenerator_new, (void), to_c(new lt::Generator))
LT_TH_FUNCTION(THGenerator*, THGenerator_copy, (THGenerator* to, THGenerator* from),
               copy_state(generator(to), generator(from)), to)
LT_TH_FUNCTION(void, THGenerator_free, (THGenerator* g), let_go(g))
LT_TH_FUNCTION(int, THGenerator_isValid, (THGenerator* g), read_handle(g).tag == kGeneratorTag)

LT_F(unsigned long, seed, (THGenerator* g), ask<int64_t>("reseed", g))
LT_F(unsigned long, initialSeed, (THGenerator* g), generator(g).initial_seed)
LT_F(void, manualSeed, (THGenerator* g, unsigned long seed), run("manual_seed", g, seed))
LT_F(unsigned long, random, (THGenerator* g), generator(g).next())
LT_F(double, uniform, (THGenerator* g, double low, double high),
     ask<double>("uniform_number", g, low, high))
LT_F(double, normal, (THGenerator* g, double mean, double std),
     ask<double>("normal_number", g, mean, std))
LT_F(double, logNormal, (THGenerator* g, double mean, double std),
     ask<double>("log_normal_number", g, mean, std))
LT_F(double, cauchy, (THGenerator* g, double median, double scale),
     ask<double>("cauchy_number", g, median, scale))
LT_F(double, exponential, (THGenerator* g, double rate), ask<double>("exponential_number", g, rate))
LT_F(int, geometric, (THGenerator* g, double p), convert<int>(ask<double>("geometric_number", g, p)))
LT_F(int, bernoulli, (THGenerator* g, double p), ask<double>("bernoulli_number", g, p) != 0)

#undef LT_F
