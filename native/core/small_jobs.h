// Loops too small to repay threads as a rule do repay them just after a large job, such as the
// gates that follow a recurrent cell's product: the workers are awake, and each has its part in its
// cache.
#pragma once

namespace lt {

// Whether this thread's next job, a small one, should use the pool. The answer depends on timing,
// so it may only decide what cannot change a result.
bool admit_small_job();

}  // namespace lt
