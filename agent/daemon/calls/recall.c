#include "daemon/calls/pending.h"

void serve_recall(pending *self, const replica *copy G_GNUC_UNUSED)
{
    pending_refuse(self, "this agent recalls nothing");
}
