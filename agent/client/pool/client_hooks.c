#include "client/pool/client_hooks.h"

void hooks_notify(const client_hooks *self, notice_kind kind, const char *format, ...)
{
    if (!self->on_notice)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    self->on_notice(self->data, kind, text);
}

void hooks_report_copy(const client_hooks *self, const copy_progress *progress)
{
    if (self->on_copy)
        self->on_copy(self->data, progress);
}

bool hooks_interrupted(const client_hooks *self)
{
    return self->interrupted && *self->interrupted;
}
