#include "daemon/files/couriers.h"

#include "common/files/folder.h"
#include "common/paths.h"
#include "daemon/base/child.h"

#include <signal.h>
#include <sys/wait.h>

#define MOST_COURIERS 8

typedef struct {
    job_id job;
    GPid pid;
    channel *channel; /* NULL if there is none; it only tells when the process has gone */
} courier;

struct couriers {
    loop *loop;
    const char *directory;
    courier all[MOST_COURIERS];
};

couriers *couriers_new(loop *loop, const char *directory)
{
    return g_memdup2(&(couriers){loop, .directory = directory}, sizeof(couriers));
}

void couriers_destroy(couriers *self)
{
    for (size_t i = 0; self && i < MOST_COURIERS; i++) {
        if (self->all[i].channel && waitpid(self->all[i].pid, NULL, WNOHANG) == 0)
            kill(self->all[i].pid, SIGKILL);
        channel_destroy(self->all[i].channel);
    }
    g_free(self);
}

static void on_frame(void *data, const ProtobufCBinaryData *frame)
{
    courier *gone = data;
    if (frame)
        return;
    g_clear_pointer(&gone->channel, channel_destroy);
    waitpid(gone->pid, NULL, 0);
}

void couriers_send(couriers *self, job_id job)
{
    courier *idle = NULL;
    for (courier *each = self->all; each < self->all + MOST_COURIERS; each++) {
        if (each->channel && g_str_equal(each->job.text, job.text))
            return;
        idle = each->channel ? idle : each;
    }
    int lock = idle ? state_lock_delivery(self->directory, job.text) : -1;
    if (lock < 0)
        return;
    close(lock);
    g_autofree char *program = helper_path("../../bin/shoal");
    char *argv[] = {program, "fetch",  "--courier", "--dir", (char *)self->directory,
                    "--",    job.text, NULL};
    idle->job = job;
    idle->channel = child_start(self->loop, &(child){argv, environ, -1, .quiet = true}, on_frame,
                                idle, &idle->pid);
}

bool couriers_include(const couriers *self, GPid child)
{
    for (size_t i = 0; i < MOST_COURIERS; i++)
        if (self->all[i].channel && self->all[i].pid == child)
            return true;
    return false;
}
