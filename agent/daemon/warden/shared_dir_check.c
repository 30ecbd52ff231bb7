#include "daemon/warden/shared_dir_check.h"

#include "common/clock.h"
#include "common/dir_identity.h"
#include "common/files/folder_tree.h"
#include "common/socket_frames.h"
#include "common/state_paths.h"
#include "core/base/limits.h"

#include <control.pb-c.h>
#include <poll.h>

#define PATIENCE_US (10 * SECOND)
#define RETRY_US (20 * MS)

static Answer *exchange(const shared_dir_check *self, const Call *call, int64_t until_us)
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

/* `agent` is 0 for the warden's own agent. For wire_free; NULL if there is no answer. */
static Answer *ask(const shared_dir_check *self, uint64_t agent, const void *body)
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

static Answer *look_at(const shared_dir_check *self, uint64_t agent, const char *path)
{
    Diagnose diagnose = DIAGNOSE__INIT;
    diagnose.directory = wire_view_text(path);
    return ask(self, agent, &diagnose);
}

/* An agent that has another mount at the path knows nothing of the job's directory. */
static directory_evidence ask_for_view(const shared_dir_check *self, uint64_t agent)
{
    wire_auto Answer *answer = look_at(self, agent, self->path);
    const DirIdentity *seen = answer ? answer->findings->dir_identity : NULL;
    if (!seen || seen->host != self->dir_identity->host ||
        seen->device != self->dir_identity->device)
        return SHARED_DIR_CHECK_ABSENT;
    return dir_identity_is_same(seen, self->dir_identity) ? SHARED_DIR_CHECK_CONFIRMS
                                                          : SHARED_DIR_CHECK_DENIES;
}

static directory_evidence find_confirming_agent(shared_dir_check *self)
{
    wire_auto Answer *agent_list = ask(self, 0, &(ListAgents)LIST_AGENTS__INIT);
    directory_evidence best = SHARED_DIR_CHECK_ABSENT;
    self->agent = 0;
    for (size_t i = 0; agent_list && i < agent_list->n_agents && !self->agent; i++) {
        const Member *each = agent_list->agents[i]->member;
        if (each->host != self->dir_identity->host || each->health == HEALTH__DEAD)
            continue;
        directory_evidence given = ask_for_view(self, each->id);
        best = given == SHARED_DIR_CHECK_ABSENT ? best : given;
        self->agent = given == SHARED_DIR_CHECK_CONFIRMS ? each->id : 0;
    }
    return best;
}

directory_evidence shared_dir_check_test(shared_dir_check *self, int directory)
{
    directory_evidence found = find_confirming_agent(self);
    if (found != SHARED_DIR_CHECK_CONFIRMS)
        return found;
    g_autofree char *mark = dir_identity_mark(directory);
    if (!mark)
        return SHARED_DIR_CHECK_ABSENT;
    g_autofree char *path = g_build_filename(self->path, mark, NULL);
    wire_auto Answer *answer = look_at(self, self->agent, path);
    unlinkat(directory, mark, 0);
    if (!answer)
        return SHARED_DIR_CHECK_ABSENT;
    return answer->findings->dir_identity->inode ? SHARED_DIR_CHECK_CONFIRMS
                                                 : SHARED_DIR_CHECK_DENIES;
}

directory_evidence shared_dir_check_recheck(shared_dir_check *self)
{
    directory_evidence given =
        self->agent ? ask_for_view(self, self->agent) : SHARED_DIR_CHECK_ABSENT;
    self->agent = given == SHARED_DIR_CHECK_ABSENT ? 0 : self->agent;
    return given;
}
