#include "core/decisions/retention.h"

bool retention_removes(const job *self, int64_t ended_before_at_us)
{
    return job_exists(self) && job_is_over(self) && !job_awaits_delivery(self) &&
           !self->state.delivery_error[0] && job_ended_at_us(self) < ended_before_at_us;
}
