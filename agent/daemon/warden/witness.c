#include "daemon/warden/witness.h"

#include "common/clock.h"
#include "common/files/folder.h"
#include "common/frames.h"
#include "common/paths.h"
#include "common/place.h"
#include "core/base/limits.h"

#include <control.pb-c.h>
#include <poll.h>

#define PATIENCE_US (10 * SECOND)
#define RETRY_US (20 * MS)

static Answer *exchange(const witness *self, const Call *call, int64_t until_us)
{
    closed_auto int socket = state_connect(self->state);
    struct pollfd readable = {.fd = socket, .events = POLLIN};
    frames inbox = {0};
    ProtobufCBinaryData frame = {0};
    bool going = socket >= 0 && frames_send(socket, call);
    while (going && !frames_take(&inbox, &frame))
        going = poll(&readable, 1, clock_timeout_ms(until_us, PATIENCE_US / MS)) > 0 &&
                frames_read(&inbox, socket);
    Answer *answer = going ? wire_unpack(&answer__descriptor, frame.data, frame.len) : NULL;
    frames_clear(&inbox);
    return answer;
}

/* `agent` is 0 for the warden's own. For wire_free; NULL if there is no answer. */
static Answer *ask(const witness *self, uint64_t agent, const void *body)
{
    Call call = CALL__INIT;
    call.protocol = CALLS_VERSION;
    call.agent = agent;
    wire_set_body(&call, body);
    for (int64_t until_us = clock_now_us() + PATIENCE_US;; g_usleep(RETRY_US)) {
        wire_auto Answer *answer = exchange(self, &call, until_us);
        if (answer && !answer->error[0])
            return g_steal_pointer(&answer);
        if (!answer || !answer->again || clock_now_us() >= until_us)
            return NULL;
    }
}

static Answer *look_at(const witness *self, uint64_t agent, const char *path)
{
    Examine examine = EXAMINE__INIT;
    examine.directory = wire_view_text(path);
    return ask(self, agent, &examine);
}

/* An agent that has another mount at the path knows nothing of the job's directory. */
static testimony question(const witness *self, uint64_t agent)
{
    wire_auto Answer *answer = look_at(self, agent, self->path);
    const Place *seen = answer ? answer->findings->place : NULL;
    if (!seen || seen->host != self->place->host || seen->device != self->place->device)
        return WITNESS_ABSENT;
    return place_is_same(seen, self->place) ? WITNESS_CONFIRMS : WITNESS_DENIES;
}

static testimony find(witness *self)
{
    wire_auto Answer *roll = ask(self, 0, &(Roll)ROLL__INIT);
    testimony best = WITNESS_ABSENT;
    self->agent = 0;
    for (size_t i = 0; roll && i < roll->n_agents && !self->agent; i++) {
        const Member *each = roll->agents[i]->member;
        if (each->host != self->place->host || each->health == HEALTH__DEAD)
            continue;
        testimony given = question(self, each->id);
        best = given == WITNESS_ABSENT ? best : given;
        self->agent = given == WITNESS_CONFIRMS ? each->id : 0;
    }
    return best;
}

testimony witness_test(witness *self, int directory)
{
    testimony found = find(self);
    if (found != WITNESS_CONFIRMS)
        return found;
    g_autofree char *mark = place_mark(directory);
    if (!mark)
        return WITNESS_ABSENT;
    g_autofree char *path = g_build_filename(self->path, mark, NULL);
    wire_auto Answer *answer = look_at(self, self->agent, path);
    unlinkat(directory, mark, 0);
    if (!answer)
        return WITNESS_ABSENT;
    return answer->findings->place->inode ? WITNESS_CONFIRMS : WITNESS_DENIES;
}

testimony witness_recheck(witness *self)
{
    testimony given = self->agent ? question(self, self->agent) : WITNESS_ABSENT;
    self->agent = given == WITNESS_ABSENT ? 0 : self->agent;
    return given;
}
