#include "daemon/calls/pending.h"

void serve_inspect(pending *self)
{
    pending_refuse(self, "this agent cannot be inspected");
}
